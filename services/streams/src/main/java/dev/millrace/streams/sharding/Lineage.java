package dev.millrace.streams.sharding;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Records splits and merges. Both form balanced binary trees, which keeps short the chains of shards that readers must
 * follow.
 */
final class Lineage {
    private final Map<Integer, StreamShard> shards = new HashMap<>();
    private final long firstEpoch;
    private final long nowMillis;
    private int nextIndex;

    Lineage(ShardMap before, long firstEpoch, long nowMillis) {
        before.all().forEach(shard -> shards.put(shard.index(), shard));
        this.firstEpoch = firstEpoch;
        this.nowMillis = nowMillis;
        this.nextIndex = before.nextIndex();
    }

    /** Returns the pieces, in order. The keys are in order, and each starts a piece. */
    List<StreamShard> split(StreamShard shard, List<BigInteger> keys) {
        if (keys.isEmpty()) {
            return List.of(shard);
        }
        int middle = keys.size() / 2;
        StreamShard lower = child(shard.range().below(keys.get(middle)), List.of(shard));
        StreamShard upper = child(shard.range().from(keys.get(middle)), List.of(shard));
        List<StreamShard> pieces = new ArrayList<>(split(lower, keys.subList(0, middle)));
        pieces.addAll(split(upper, keys.subList(middle + 1, keys.size())));
        return pieces;
    }

    /** Joins neighbours, given in order, into one. */
    StreamShard merge(List<StreamShard> pieces, boolean upperParentFirst) {
        if (pieces.size() == 1) {
            return pieces.get(0);
        }
        int middle = (pieces.size() + 1) / 2;
        StreamShard lower = merge(pieces.subList(0, middle), upperParentFirst);
        StreamShard upper = merge(pieces.subList(middle, pieces.size()), upperParentFirst);
        return child(
                new KeyRange(lower.range().first(), upper.range().last()),
                upperParentFirst ? List.of(upper, lower) : List.of(lower, upper));
    }

    ShardMap toMap() {
        return new ShardMap(List.copyOf(shards.values()));
    }

    private StreamShard child(KeyRange range, List<StreamShard> parents) {
        long epoch = firstEpoch;
        for (StreamShard parent : parents) {
            shards.put(parent.index(), parent.closedAt(nowMillis));
            epoch = Math.max(epoch, parent.epoch() + 1);
        }
        StreamShard child = new StreamShard(
                nextIndex++,
                range,
                epoch,
                parents.stream().map(StreamShard::index).toList(),
                nowMillis,
                null);
        shards.put(child.index(), child);
        return child;
    }
}
