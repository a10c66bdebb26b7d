package dev.millrace.delivery.engine;

/**
 * When records are due: once there are so many bytes of them, or the oldest has waited so long.
 *
 * @param perShard whether each shard has a buffer of its own, or all share one
 */
public record Buffering(long bytes, long waitMillis, boolean perShard) {}
