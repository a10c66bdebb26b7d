package dev.millrace.store.segments;

import dev.millrace.store.Logs;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * Where to find consecutive records of one shard that share a commit and a data key.
 *
 * <pre>
 * chunk:  checksum u32, data key u32, record...
 * record: key length u16 (0: no key), data length u32, key, data
 * </pre>
 *
 * A record takes at least one byte, so the positions {@code offset} to {@code offset + count - 1} are the chunk's own.
 */
record Chunk(int offset, int length, int count, long millis) {
    static final int HEADER_BYTES = 8;
    static final int RECORD_HEADER_BYTES = 6;
    private static final int MAX_BYTES = HEADER_BYTES + RECORD_HEADER_BYTES + Logs.MAX_APPEND_BYTES;

    /** Indexes list under this shard the ranges whose commit header is unreadable, which may hold any shard's records. */
    static final int UNKNOWN_SHARD = -1;

    static Chunk unreadable(int offset, int end, long latestMillis) {
        return new Chunk(offset, end - offset, end - offset, latestMillis);
    }

    Chunk movedBy(int distance) {
        return new Chunk(offset + distance, length, count, millis);
    }

    /** Whether it has a record at or after both the offset and the time. This is monotonic along a shard. */
    boolean reaches(int fromOffset, long notBeforeMillis) {
        return offset + count > fromOffset && millis >= notBeforeMillis;
    }

    /** Computes the checksum of the chunk whose bytes are all of {@code bytes}. */
    int checksum(Segment segment, ByteBuffer bytes) {
        CRC32C checksum = segment.checksumAt(offset);
        checksum.update(bytes.slice(4, length - 4));
        return (int) checksum.getValue();
    }

    /**
     * Whether a writer could have produced this chunk. A valid checksum does not prove it, because a record's data can
     * contain one.
     */
    boolean isPossible() {
        return count > 0
                && length >= HEADER_BYTES + (long) count * RECORD_HEADER_BYTES
                && length <= MAX_BYTES
                && offset <= Segment.MAX_OFFSET - length;
    }

    boolean isIntact(Segment segment, ByteBuffer bytes) {
        return bytes.limit() == length && bytes.getInt(0) == checksum(segment, bytes) && isFilledByRecords(bytes);
    }

    private boolean isFilledByRecords(ByteBuffer bytes) {
        long at = HEADER_BYTES;
        int found = 0;
        for (; at <= length - RECORD_HEADER_BYTES; found++) {
            at += RECORD_HEADER_BYTES
                    + Short.toUnsignedInt(bytes.getShort((int) at))
                    + Integer.toUnsignedLong(bytes.getInt((int) at + 2));
        }
        return at == length && found == count;
    }
}
