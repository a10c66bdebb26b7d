package dev.millrace.streams.writing;

import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.limits.StreamThrottle;
import dev.millrace.streams.sharding.HashKey;
import dev.millrace.streams.sharding.StreamShard;
import java.math.BigInteger;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Chooses the shard of each record of one call, and charges it against that shard's limit. */
final class Placement {
    private final DataStream stream;
    private final StreamThrottle throttle;
    private final AtomicInteger rotation;
    private final long nowMillis;
    private final HashKey.Hasher hasher = new HashKey.Hasher();

    // No shard had room for a record of this size, so larger records need not try the shards again.
    private int smallestRefused = Integer.MAX_VALUE;

    /** The rotation belongs to the stream, and continues from call to call. */
    Placement(DataStream stream, StreamThrottle throttle, AtomicInteger rotation, long nowMillis) {
        this.stream = stream;
        this.throttle = throttle;
        this.rotation = rotation;
        this.nowMillis = nowMillis;
    }

    /** Returns the shard that the record belongs to or, where the service chooses, the next in turn. */
    StreamShard shardFor(Put.Item item) {
        List<StreamShard> open = stream.shards().open();
        if (open.size() == 1) {
            return open.get(0);
        }
        if (stream.settings().placesRecords()) {
            return open.get(Math.floorMod(rotation.getAndIncrement(), open.size()));
        }
        String explicit = item.explicitHashKey();
        return stream.shards().owner(explicit == null ? hasher.hash(item.key()) : HashKey.of(new BigInteger(explicit)));
    }

    /**
     * Returns the shard that accepted the record, or null if none did. Where the service chooses shards, it may differ
     * from {@code first}.
     */
    @Nullable
    StreamShard admit(Put.Item item, StreamShard first) {
        int size = item.size();
        if (throttle.admitWrite(first, size, nowMillis)) {
            return first;
        }
        if (!stream.settings().placesRecords() || size >= smallestRefused) {
            return null;
        }
        List<StreamShard> open = stream.shards().open();
        int start = Math.floorMod(rotation.get(), open.size());
        for (int step = 0; step < open.size(); step++) {
            StreamShard other = open.get((start + step) % open.size());
            if (throttle.admitWrite(other, size, nowMillis)) {
                rotation.addAndGet(step + 1);
                return other;
            }
        }
        smallestRefused = size;
        return null;
    }
}
