package dev.millrace.streams.activity;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.streams.limits.StreamThrottle;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * Finds the partition keys that use most of a stream's write capacity, with the Misra-Gries sketch. Not thread-safe.
 *
 * <p>It holds at most twice its capacity of keys for this minute, and as many for the last. A key with more than
 * 1/capacity of a minute's load is always among them. Counts begin when a key enters, so they are never too high.
 *
 * <p>Once one second's load exceeds that of twice {@link #SAMPLES} of the smallest records, the rest of that second is
 * sampled ever more thinly, and the samples are weighted. Counts are then estimates. Counting every key of a stream at
 * full speed would cost a few percent of that speed.
 */
final class HotKeys {
    private static final long MINUTE_MILLIS = 60_000;
    // Even the smallest record uses a thousandth of a shard's capacity for one second.
    private static final int LEAST_LOAD =
            StreamThrottle.WRITE_BYTES_PER_SECOND / StreamThrottle.WRITE_RECORDS_PER_SECOND;

    private static final int SAMPLES = 8192;

    private final SplittableRandom random = new SplittableRandom(0);
    private Map<Key, Count> current = new HashMap<>();
    private Map<Key, Count> previous = Map.of();
    private long minute;
    private long second;
    private long loadThisSecond;

    @SuppressWarnings("ArrayRecordComponent") // It is compared by content, and never changed.
    private record Key(byte[] bytes) implements Comparable<Key> {
        @Override
        public boolean equals(Object other) {
            return other instanceof Key key && Arrays.equals(bytes, key.bytes);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(bytes);
        }

        /** Keeps the map quick even if keys are chosen to collide. */
        @Override
        public int compareTo(Key other) {
            return Arrays.compare(bytes, other.bytes);
        }
    }

    private static final class Count {
        long credit;
        long records;
        long bytes;
        long throttled;
        int shard;
    }

    /** Returns a capacity at which a key that fills one shard is found, however many shards there are. */
    static int capacityFor(int openShards) {
        return Math.max(64, Math.min(2048, 2 * openShards));
    }

    void add(byte[] key, int size, int shard, boolean throttled, int capacity) {
        int load = Math.max(LEAST_LOAD, size);
        loadThisSecond += load;
        long weight = Math.max(1, loadThisSecond / SAMPLES / load);
        if (weight > 1 && random.nextDouble() * (double) weight >= 1) {
            return;
        }
        Count count = current.computeIfAbsent(new Key(key), absent -> new Count());
        count.credit += weight * load;
        count.records += weight;
        count.bytes += weight * size;
        count.throttled += throttled ? weight : 0;
        count.shard = shard;
        if (current.size() >= 2 * capacity) {
            purge(capacity);
        }
    }

    void moveTo(long nowMillis) {
        if (nowMillis / 1000 > second) {
            second = nowMillis / 1000;
            loadThisSecond = 0;
        }
        long present = nowMillis / MINUTE_MILLIS;
        if (present > minute) {
            previous = present == minute + 1 ? current : Map.of();
            current = new HashMap<>();
            minute = present;
        }
    }

    /** Returns the counts of this minute and of the last, so a key may occur twice. */
    List<ShardsReport.Key> counts(long nowMillis) {
        moveTo(nowMillis);
        return Stream.of(previous, current)
                .flatMap(counts -> counts.entrySet().stream())
                .map(entry -> new ShardsReport.Key(
                        new String(entry.getKey().bytes(), UTF_8),
                        entry.getValue().shard,
                        entry.getValue().records,
                        entry.getValue().bytes,
                        entry.getValue().throttled))
                .toList();
    }

    static long loadOf(long records, long bytes) {
        return Math.max(records * LEAST_LOAD, bytes);
    }

    /** Subtracts the same credit from every key, so that at most {@code capacity} keys have any left. */
    private void purge(int capacity) {
        long[] credits = new long[current.size()];
        int index = 0;
        for (Count count : current.values()) {
            credits[index++] = count.credit;
        }
        Arrays.sort(credits);
        long toll = credits[credits.length - 1 - capacity];
        current.values().removeIf(count -> (count.credit -= toll) <= 0);
    }
}
