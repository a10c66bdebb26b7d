package dev.millrace.store;

/**
 * A value in {@link State}.
 *
 * @param value shared with the store, and not to be changed
 * @param version rises with each write of the key, even across a deletion
 */
@SuppressWarnings("ArrayRecordComponent") // Items are compared by version.
public record Item(String key, byte[] value, long version) {
    /** The version of a key that has no value. */
    public static final long ABSENT = 0;

    /** Returns about how much its key and value take. */
    public long bytes() {
        return (long) key.length() + value.length;
    }
}
