package dev.millrace.store.kafka.logs;

/** A position is {@code (offset of the chunk + 1) << 16 | rank of the record in it}. */
final class Positions {
    private static final int RANK_BITS = 16;

    /** One less than would fit, so that the position after a chunk's last record is still in that chunk. */
    static final int MAX_RECORDS_PER_CHUNK = (1 << RANK_BITS) - 1;

    private Positions() {}

    static long of(long offset) {
        return (offset + 1) << RANK_BITS;
    }

    static long offsetOf(long position) {
        return Math.max(0, (position >>> RANK_BITS) - 1);
    }
}
