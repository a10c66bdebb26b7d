package dev.millrace.delivery.engine;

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
record Frontier(
        Map<Integer, Long> positions,
        int nextShard,
        @Nullable Map<Integer, List<Long>> lanes) {
    Frontier(Map<Integer, Long> positions, int nextShard) {
        this(positions, nextShard, null);
    }
}
