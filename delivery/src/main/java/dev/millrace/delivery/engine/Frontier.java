package dev.millrace.delivery.engine;

import java.util.Map;

/**
 * How far a delivery has come in each shard. This is a stored format.
 *
 * @param positions of the shards that are begun and not finished
 * @param nextShard the first that is not begun. It and all later ones start at their first record.
 */
record Frontier(Map<Integer, Long> positions, int nextShard) {}
