package dev.millrace.triggers.running;

import dev.millrace.delivery.kinesis.SharedPolls;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.limits.StreamThrottle;
import dev.millrace.streams.limits.TokenBucket;
import dev.millrace.streams.sharding.StreamShard;
import java.util.HashMap;
import java.util.Map;

/** The read limit that a trigger is under. Any thread may use it, and it does not block. */
interface ReadLimiter {
    ReadLimiter FREE = new ReadLimiter() {
        @Override
        public long allowance(DataStream stream, StreamShard shard, long nowMillis) {
            return Long.MAX_VALUE;
        }

        @Override
        public void charge(DataStream stream, StreamShard shard, long bytes, long nowMillis) {}
    };

    /** Returns how many bytes may be read from a shard now. */
    long allowance(DataStream stream, StreamShard shard, long nowMillis);

    void charge(DataStream stream, StreamShard shard, long bytes, long nowMillis);

    /** Is called about twice a second, even while nothing is read. */
    default void tick(DataStream stream, long nowMillis) {}

    /** On the limit that all pollers of a shard share. */
    record Polling(SharedPolls polls) implements ReadLimiter {
        @Override
        public long allowance(DataStream stream, StreamShard shard, long nowMillis) {
            tick(stream, nowMillis);
            return polls.allowance(stream, shard, nowMillis);
        }

        @Override
        public void charge(DataStream stream, StreamShard shard, long bytes, long nowMillis) {
            polls.charge(stream, shard, bytes, nowMillis);
        }

        @Override
        public void tick(DataStream stream, long nowMillis) {
            polls.pollIfDue(stream, nowMillis);
        }
    }

    /** On a consumer's own limit. */
    final class FanOut implements ReadLimiter {
        private final Map<Integer, TokenBucket> shards = new HashMap<>();

        @Override
        public synchronized long allowance(DataStream stream, StreamShard shard, long nowMillis) {
            return bucketOf(shard).isPositive(nowMillis) ? StreamThrottle.READ_BYTES_PER_SECOND : 0;
        }

        @Override
        public synchronized void charge(DataStream stream, StreamShard shard, long bytes, long nowMillis) {
            bucketOf(shard).take(bytes);
        }

        @Override
        public synchronized void tick(DataStream stream, long nowMillis) {
            shards.values().removeIf(bucket -> bucket.isFull(nowMillis));
        }

        private TokenBucket bucketOf(StreamShard shard) {
            return shards.computeIfAbsent(
                    shard.index(), index -> new TokenBucket(StreamThrottle.READ_BYTES_PER_SECOND));
        }
    }
}
