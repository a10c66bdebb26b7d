package dev.millrace.store;

/**
 * A run of one shard's records, measured and not read.
 *
 * @param end the position that follows the run
 * @param bytes about how many its keys and data have. It is zero only if there is nothing to read.
 * @param firstMillis when its first record arrived, or {@link Long#MAX_VALUE} if there is none
 */
public record Extent(long end, long bytes, long records, long firstMillis, Bound bound) {
    /** What ended the run. */
    public enum Bound {
        BYTES,
        TIME,
        LAST_RECORD
    }
}
