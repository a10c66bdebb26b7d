package dev.millrace.store;

/**
 * What became of the entries of one append.
 *
 * @param positions by entry, or {@link #SEALED} or {@link #FAILED}
 */
@SuppressWarnings("ArrayRecordComponent") // One boxed value per record would show on the data path.
public record Receipt(long[] positions, long arrivalMillis) {
    /** In place of a position: the entry's shard is sealed. */
    public static final long SEALED = -1;

    /** In place of a position: the entry may or may not be stored. An append fails instead if that holds for all. */
    public static final long FAILED = -2;
}
