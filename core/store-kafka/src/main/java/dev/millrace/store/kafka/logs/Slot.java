package dev.millrace.store.kafka.logs;

/**
 * The range of a partition's offsets that belongs to one shard. Chunks of that shard outside the range arrived too
 * late, and are ignored. This is a stored format.
 *
 * @param end the offset of the marker that closed it, or {@link #OPEN} or {@link #CLOSING}
 */
record Slot(int shard, int partition, long start, long end) {
    static final long OPEN = -1;
    static final long CLOSING = -2;

    // Past any real offset, and still a valid position.
    private static final long FAR = 1L << 46;

    /** Stands for a closed shard whose records are all trimmed, or that never had any. */
    static Slot forgotten(int shard) {
        return new Slot(shard, 0, FAR, FAR);
    }

    boolean closed() {
        return end >= 0;
    }

    boolean endsBy(long offset) {
        // A forgotten shard has no records left, so any chunk of it that is found arrived too late.
        return closed() && (end <= offset || start == FAR);
    }

    Slot endingAt(long changed) {
        return new Slot(shard, partition, start, changed);
    }
}
