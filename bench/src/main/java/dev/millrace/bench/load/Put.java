package dev.millrace.bench.load;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One of the calls that writers repeat. */
public record Put(String stream, Batch batch) {
    // Enough keys to load the shards evenly, as far as the bound on memory allows.
    private static final long FEWEST_KEYS = 8_192;
    private static final long KEYS_PER_SHARD = 16;
    private static final long MOST_BYTES = 64 << 20;
    private static final long OVERHEAD_BYTES_PER_KEY = 128;

    /** The puts of a run, the same number for each stream. A run that reads has none. */
    public static List<Put> plan(Workload workload, List<String> streams, int shardsInAll) {
        if (workload.load() == Load.GET_RECORDS) {
            return List.of();
        }
        long keys = Math.min(
                Math.max(FEWEST_KEYS, KEYS_PER_SHARD * shardsInAll),
                MOST_BYTES / (workload.recordBytes() + OVERHEAD_BYTES_PER_KEY));
        SplittableRandom random = new SplittableRandom();
        List<Batch> batches = Stream.generate(() -> new Batch(workload, random))
                .limit(Math.max(1, keys / workload.recordsPerCall()))
                .toList();
        int putsPerStream = (batches.size() + streams.size() - 1) / streams.size();
        return IntStream.range(0, putsPerStream * streams.size())
                .mapToObj(i -> new Put(streams.get(i % streams.size()), batches.get(i % batches.size())))
                .toList();
    }
}
