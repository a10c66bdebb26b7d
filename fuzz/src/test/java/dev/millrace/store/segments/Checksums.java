package dev.millrace.store.segments;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** Gives a damaged file the checksums of its new content, as far as its own lengths and offsets say where they go. */
final class Checksums {
    private static final int INDEX_HEADER_BYTES = 20;
    private static final int INDEX_LINE_BYTES = 28;

    private Checksums() {}

    static void renewInData(Segment segment, ByteBuffer file) {
        for (int commit = 0; commit + CommitHeader.FIXED_BYTES <= file.limit(); commit += CommitHeader.SECTOR_BYTES) {
            int chunks = file.getInt(commit + 24);
            int headerBytes = CommitHeader.bytesFor(chunks);
            if (chunks < 0 || chunks > file.limit() || !holds(file, commit, headerBytes)) {
                continue;
            }
            for (int index = 0, at = commit + headerBytes; index < chunks; index++) {
                int length = file.getInt(commit + CommitHeader.bytesFor(index) + 4);
                if (length >= 4 && holds(file, at, length)) {
                    file.putInt(at, of(segment.checksumAt(at), file, at + 4, length - 4));
                }
                at += length;
            }
            file.putInt(commit + 4, of(segment.checksumAt(commit), file, commit + 8, headerBytes - 8));
        }
    }

    static void renewInIndex(Segment segment, ByteBuffer file) {
        long headBytes = file.limit() < INDEX_HEADER_BYTES
                ? -1
                : INDEX_HEADER_BYTES + Integer.toUnsignedLong(file.getInt(16)) * INDEX_LINE_BYTES;
        if (!holds(file, 0, headBytes)) {
            return;
        }
        for (int line = INDEX_HEADER_BYTES; line < headBytes; line += INDEX_LINE_BYTES) {
            int page = file.getInt(line + 4);
            long length = (long) file.getInt(line + 8) * ChunkTable.ENTRY_BYTES;
            if (holds(file, page, length)) {
                file.putInt(line + 12, of(segment.checksumAt(0), file, page, (int) length));
            }
        }
        file.putInt(4, of(segment.checksumAt(0), file, 8, (int) headBytes - 8));
    }

    private static boolean holds(ByteBuffer file, int offset, long length) {
        return offset >= 0 && length >= 0 && offset + length <= file.limit();
    }

    private static int of(CRC32C checksum, ByteBuffer file, int offset, int length) {
        checksum.update(file.slice(offset, length));
        return (int) checksum.getValue();
    }
}
