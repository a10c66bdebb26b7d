package dev.millrace.store;

/**
 * What became of the entries of one append.
 *
 * @param positions by entry, or {@link #SEALED} for one that was not stored
 */
@SuppressWarnings("ArrayRecordComponent") // One boxed value per record would show on the data path.
public record Receipt(long[] positions, long arrivalMillis) {
    /** In place of a position: the entry's shard is sealed. */
    public static final long SEALED = -1;
}
