package dev.millrace.store;

/**
 * A record to append. The arrays belong to the store until the append completes.
 *
 * @param key the partition key, or an empty array for a record without one
 */
@SuppressWarnings("ArrayRecordComponent") // Payloads are neither copied nor compared.
public record Entry(int shard, byte[] key, byte[] data) {
    public static final int MAX_KEY_BYTES = 0xffff;

    public Entry {
        if (shard < 0 || key.length > MAX_KEY_BYTES) {
            throw new IllegalArgumentException("shard " + shard + ", key of " + key.length + " bytes");
        }
    }

    public int size() {
        return key.length + data.length;
    }
}
