package dev.millrace.delivery.kinesis;

import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.streams.sharding.StreamShard;
import java.util.HashMap;
import java.util.Map;

/**
 * Charges a delivery against a stream's shared read limit, like any GetRecords client. It polls each shard once a second,
 * even an idle one, and gets records only if the limit allows. It is thread-safe.
 */
public final class ReadLimitCharger {
    private static final long POLL_MILLIS = 1000;
    private static final long BYTES_PER_POLL = 10 << 20;

    private final Throttles throttles;

    // The bytes that each shard's latest poll may still read.
    private final Map<Integer, Long> allowances = new HashMap<>();
    private long polledMillis = Long.MIN_VALUE / 2;

    public ReadLimitCharger(Throttles throttles) {
        this.throttles = throttles;
    }

    /** It does not block. */
    public synchronized void pollIfDue(DataStream stream, long nowMillis) {
        if (nowMillis - polledMillis >= POLL_MILLIS) {
            polledMillis = nowMillis;
            allowances.clear();
            stream.shards().open().forEach(shard -> allowance(stream, shard, nowMillis));
        }
    }

    /** Returns how many more bytes may be read from a shard before the next poll. */
    public synchronized long allowance(DataStream stream, StreamShard shard, long nowMillis) {
        return allowances.computeIfAbsent(
                shard.index(), unpolled -> throttles.of(stream).tryAdmitRead(shard, nowMillis) ? BYTES_PER_POLL : 0);
    }

    public synchronized void charge(DataStream stream, StreamShard shard, long bytes, long nowMillis) {
        allowances.computeIfPresent(shard.index(), (index, allowed) -> allowed - bytes);
        throttles.of(stream).chargeRead(shard, bytes, nowMillis);
    }
}
