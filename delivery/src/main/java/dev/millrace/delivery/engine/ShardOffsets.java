package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.Source;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How far a delivery has come in each shard. This is a stored format.
 *
 * @param positions of the shards that are begun and not finished
 * @param nextShard the first that is not begun. It and all later ones start at their first record.
 * @param lanes for each shard that is read in lanes which stand apart, the position of each. The lowest is the shard's.
 */
record ShardOffsets(
        Map<Integer, Long> positions,
        int nextShard,
        @Nullable Map<Integer, List<Long>> lanes) {
    static final ShardOffsets BEGINNING = new ShardOffsets(Map.of(), 0);

    ShardOffsets(Map<Integer, Long> positions, int nextShard) {
        this(positions, nextShard, null);
    }

    /** Whether each of these shards is finished, or has come to the given position. */
    boolean hasPassed(Map<Integer, Long> ends) {
        return ends.entrySet().stream()
                .allMatch(end -> end.getKey() < nextShard
                        && positions.getOrDefault(end.getKey(), Long.MAX_VALUE) >= end.getValue());
    }

    /** Returns when the oldest record past it arrived, or {@link Long#MAX_VALUE} if there is none. It may block. */
    long oldestIn(Source feed) {
        Backlog backlog = new Backlog(this);
        backlog.extend(feed, Long.MAX_VALUE, 1);
        return backlog.oldestMillis();
    }
}
