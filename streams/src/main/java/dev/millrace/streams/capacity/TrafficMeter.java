package dev.millrace.streams.capacity;

import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import java.util.HashMap;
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
    private final Map<Integer, MinuteWindow> shards = new HashMap<>();
    private final Map<Integer, Long> hotSinceMillis = new HashMap<>();
    private Peak peak = Peak.NONE;

    /** The shards that twice the busiest minute would fill. */
    record Peak(int shards, long millis) {
        static final Peak NONE = new Peak(0, 0);
    }

    public synchronized void add(int shard, int bytes, long nowMillis) {
        MinuteWindow window = shards.computeIfAbsent(shard, index -> new MinuteWindow());
        window.add(bytes, nowMillis);
        if (window.averagesOver(HOT_BYTES_PER_SECOND, HOT_RECORDS_PER_SECOND)) {
            hotSinceMillis.putIfAbsent(shard, nowMillis);
        }
        whole.add(bytes, nowMillis);
        if (whole.shardsForTwice() > peak.shards()) {
            peak = new Peak(whole.shardsForTwice(), nowMillis);
        }
    }

    /** Returns the peak since the last call. */
    synchronized Peak takePeak() {
        Peak taken = peak;
        peak = Peak.NONE;
        return taken;
    }

    /** Returns the shards that had turned hot by a time, and when. They must then do so again. */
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
