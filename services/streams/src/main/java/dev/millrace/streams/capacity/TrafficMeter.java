package dev.millrace.streams.capacity;

import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Watches the records that one on-demand stream accepts. It judges each minute as the records come, so nothing is
 * missed if the clock then jumps.
 */
public final class TrafficMeter {
    private static final int HOT_BYTES_PER_SECOND = 500_000;
    private static final int HOT_RECORDS_PER_SECOND = 500;

    private final MinuteWindow whole = new MinuteWindow();
    private final Map<Integer, OfShard> shards = new HashMap<>();
    private final Map<Integer, Long> hotSinceMillis = new HashMap<>();
    private Peak peak = Peak.NONE;

    /** The number of shards that twice the busiest minute's traffic would fill. */
    record Peak(int shards, long millis) {
        static final Peak NONE = new Peak(0, 0);
    }

    /** What one node has accepted for a shard. Nodes send it to each other as JSON. */
    record Accepted(int shard, long bytes, long records) {}

    private static final class OfShard {
        final MinuteWindow window = new MinuteWindow();
        long unsharedBytes;
        long unsharedRecords;
    }

    public synchronized void add(int shard, int bytes, long nowMillis) {
        OfShard traffic = count(shard, bytes, 1, nowMillis);
        traffic.unsharedBytes += bytes;
        traffic.unsharedRecords++;
    }

    synchronized void addFromElsewhere(List<Accepted> traffic, long nowMillis) {
        traffic.forEach(accepted -> count(accepted.shard(), accepted.bytes(), accepted.records(), nowMillis));
    }

    /** Returns what was added on this node since the last call. */
    synchronized List<Accepted> takeUnshared() {
        List<Accepted> unshared = new ArrayList<>();
        shards.forEach((shard, traffic) -> {
            if (traffic.unsharedRecords > 0) {
                unshared.add(new Accepted(shard, traffic.unsharedBytes, traffic.unsharedRecords));
                traffic.unsharedBytes = 0;
                traffic.unsharedRecords = 0;
            }
        });
        return unshared;
    }

    private OfShard count(int shard, long bytes, long records, long nowMillis) {
        OfShard traffic = shards.computeIfAbsent(shard, index -> new OfShard());
        traffic.window.add(bytes, records, nowMillis);
        if (traffic.window.averagesOver(HOT_BYTES_PER_SECOND, HOT_RECORDS_PER_SECOND)) {
            hotSinceMillis.putIfAbsent(shard, nowMillis);
        }
        whole.add(bytes, records, nowMillis);
        if (whole.shardsForTwice() > peak.shards()) {
            peak = new Peak(whole.shardsForTwice(), nowMillis);
        }
        return traffic;
    }

    /** Returns the peak since the last call. */
    synchronized Peak takePeak() {
        Peak taken = peak;
        peak = Peak.NONE;
        return taken;
    }

    /**
     * Returns the shards that had turned hot by a time, and when they did. A shard is returned again only after it
     * turns hot again.
     */
    synchronized Map<Integer, Long> takeHotBy(long millis) {
        Map<Integer, Long> hot = new TreeMap<>(hotSinceMillis);
        hot.values().removeIf(since -> since > millis);
        hotSinceMillis.keySet().removeAll(hot.keySet());
        return hot;
    }

    synchronized void forgetClosedShards(ShardMap present) {
        shards.keySet()
                .removeIf(index -> present.find(index).map(StreamShard::closed).orElse(true));
    }
}
