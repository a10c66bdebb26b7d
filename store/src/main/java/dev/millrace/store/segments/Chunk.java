package dev.millrace.store.segments;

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

    boolean isIntact(Segment segment, ByteBuffer bytes) {
        return bytes.limit() == length && bytes.getInt(0) == checksum(segment, bytes);
    }
}
