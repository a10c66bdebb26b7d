package dev.millrace.bench.load;

import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** The records of one put. Streams share batches, so identity is equality. */
public final class Batch {
    private final List<Entry> entries;

    public Batch(List<Entry> entries) {
        this.entries = entries;
    }

    /** Random data under random keys. */
    Batch(Workload workload, SplittableRandom random) {
        this(Stream.generate(() -> Entry.random(workload.recordBytes(), random))
                .limit(workload.recordsPerCall())
                .toList());
    }

    public List<Entry> entries() {
        return entries;
    }

    @SuppressWarnings("ArrayRecordComponent") // Entries are never compared or changed.
    public record Entry(String partitionKey, byte[] data) {
        private static Entry random(int bytes, SplittableRandom random) {
            byte[] data = new byte[bytes];
            random.nextBytes(data);
            return new Entry(HexFormat.of().toHexDigits(random.nextLong()), data);
        }
    }
}
