package dev.millrace.acceptance.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import software.amazon.awssdk.services.kinesis.model.Record;

/** The model: every record that was acknowledged, and the time before which they have expired. */
final class Ledger {
    private final List<Written> written = new ArrayList<>();
    private Instant horizon = Instant.EPOCH;

    record Written(String key, String text, String sequenceNumber, Instant arrival) {
        static Written of(Record record) {
            return new Written(
                    record.partitionKey(),
                    record.data().asUtf8String(),
                    record.sequenceNumber(),
                    record.approximateArrivalTimestamp());
        }
    }

    int size() {
        return written.size();
    }

    void add(Written record) {
        written.add(record);
    }

    /** The horizon only moves forward, whatever happens to the retention period. */
    void expireBefore(Instant time) {
        horizon = Collections.max(List.of(horizon, time));
    }

    /** Asserts that a reader who had seen so many records has now seen all later ones that are left. */
    void assertSeenSince(int alreadySeen, List<Record> seen) {
        Stream<Written> due = written.stream()
                .skip(alreadySeen)
                .filter(record -> !record.arrival().isBefore(horizon));
        assertThat(byKey(seen.stream().map(Written::of))).isEqualTo(byKey(due));
    }

    private static Map<String, List<Written>> byKey(Stream<Written> records) {
        return records.collect(Collectors.groupingBy(Written::key));
    }
}
