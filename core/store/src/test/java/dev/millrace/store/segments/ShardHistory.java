package dev.millrace.store.segments;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.store.Page;
import dev.millrace.store.ReadResult;
import dev.millrace.store.Receipt;
import dev.millrace.store.StoredRecord;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;

/** All that one shard's writers and readers have been told, against which each new answer is checked. */
final class ShardHistory {
    // The data of every record that may be stored, with its rank in the order of sending. No two are alike.
    private final Map<String, Integer> sent = new HashMap<>();
    private int nextRank;

    // Acknowledged to a writer or shown to a reader.
    private final Set<StoredRecord> promised = new HashSet<>();

    // The highest among the promised records.
    private long lastPosition = -1;
    private long lastMillis;

    // Readers have been told that nothing new will appear before this.
    private long readerPosition;

    private long trimmedBeforeMillis;
    private boolean maybeSealed;
    private boolean surelySealed;
    private boolean readToSeal;

    void sending(String data) {
        sent.put(data, nextRank++);
    }

    void answered(StoredRecord record) {
        if (record.position() == Receipt.SEALED) {
            assertThat(maybeSealed)
                    .as("%s is refused by a sealed shard", record)
                    .isTrue();
            sent.remove(record.data());
            surelySealed = true;
        } else {
            assertThat(surelySealed)
                    .as("%s is acknowledged after the seal", record)
                    .isFalse();
            assertThat(record.position()).as("the position of %s", record).isGreaterThan(lastPosition);
            assertThat(record.arrivalMillis()).as("the arrival of %s", record).isGreaterThanOrEqualTo(lastMillis);
            promise(record);
        }
    }

    void sealing() {
        maybeSealed = true;
    }

    void sealed() {
        surelySealed = true;
    }

    void trimming(long beforeMillis) {
        trimmedBeforeMillis = Math.max(trimmedBeforeMillis, beforeMillis);
    }

    /** Checks a read of the whole shard, and the end that the log then gave. */
    void check(Page page, long end) {
        List<StoredRecord> found = page.records();
        assertRising("ranks of sending", found, record -> sent.getOrDefault(record.data(), -1), 1);
        assertRising("positions", found, StoredRecord::position, 1);
        assertRising("arrival times", found, StoredRecord::arrivalMillis, 0);
        Set<StoredRecord> present = new HashSet<>(found);
        assertThat(promised.stream()
                        .filter(record -> record.arrivalMillis() >= trimmedBeforeMillis && !present.contains(record)))
                .as("lost records")
                .isEmpty();
        // A write that failed may have taken effect, but never behind a reader's back.
        found.stream().filter(record -> !promised.contains(record)).forEach(this::promise);

        assertThat(end).as("the end").isGreaterThan(lastPosition);
        readerPosition = Math.max(readerPosition, Math.max(end, page.next()));

        readToSeal = page.stop() == ReadResult.Stop.SEALED;
        assertThat(readToSeal).as("whether the shard is sealed").isIn(maybeSealed, surelySealed);
        surelySealed = readToSeal;
    }

    /** No value may be negative. A run makes millions of these checks, so they are a plain loop. */
    private static void assertRising(
            String what, List<StoredRecord> records, ToLongFunction<StoredRecord> valueOf, int leastStep) {
        long least = 0;
        for (StoredRecord record : records) {
            long value = valueOf.applyAsLong(record);
            if (value < least) {
                throw new AssertionError("The %s do not rise at %s among %s".formatted(what, record, records));
            }
            least = value + leastStep;
        }
    }

    private void promise(StoredRecord record) {
        assertThat(readToSeal)
                .as("%s appears after a reader saw the seal", record)
                .isFalse();
        assertThat(record.position()).as("the position of %s", record).isGreaterThanOrEqualTo(readerPosition);
        promised.add(record);
        lastPosition = Math.max(lastPosition, record.position());
        lastMillis = Math.max(lastMillis, record.arrivalMillis());
    }
}
