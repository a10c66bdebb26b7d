package dev.millrace.acceptance.capacity;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;

/** Writes small records to a stream on a frozen clock, second by second. */
record Traffic(Server server, TestStream stream) {
    private static final int BATCH = 500;

    /** Returns how many records were refused. */
    int spread(int recordsPerSecond, int seconds) {
        Random keys = new Random(1);
        return write(recordsPerSecond, seconds, () -> TestStream.entry("key-" + keys.nextInt(), new byte[1]));
    }

    int oneKey(int recordsPerSecond, int recordBytes, int seconds) {
        return write(recordsPerSecond, seconds, () -> TestStream.entry("hot", new byte[recordBytes]));
    }

    private int write(int recordsPerSecond, int seconds, Supplier<PutRecordsRequestEntry> entry) {
        int refused = 0;
        for (int second = 0; second < seconds; second++) {
            for (int left = recordsPerSecond; left > 0; left -= BATCH) {
                refused += stream.putAll(Stream.generate(entry)
                                .limit(Math.min(BATCH, left))
                                .toList())
                        .failedRecordCount();
            }
            server.advanceClock(Duration.ofSeconds(1));
        }
        return refused;
    }

    int openShards() {
        return stream.summary().openShardCount();
    }
}
