package dev.millrace.store.segments;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * The start of a commit, which is the unit of writing: one write, then one fsync.
 *
 * <pre>
 * commit: header, chunk..., zeros up to a sector boundary
 * header: magic "MRC", version u8, checksum u32, own offset u32, commit length u32, arrival millis i64,
 *         chunk count u32, then for each chunk: shard u32, length u32, record count u32
 * </pre>
 *
 * No two commits share a sector, so a torn write cannot reach acknowledged data.
 */
record CommitHeader(int offset, int length, long millis, List<ShardChunk> chunks) {
    static final int SECTOR_BYTES = 512;
    static final int FIXED_BYTES = 28;

    private static final int MAGIC_AND_VERSION = 0x4d524301;
    private static final int BYTES_PER_CHUNK = 12;

    record ShardChunk(int shard, Chunk chunk) {}

    static int bytesFor(int chunkCount) {
        return FIXED_BYTES + chunkCount * BYTES_PER_CHUNK;
    }

    int end() {
        return offset + length;
    }

    void writeTo(ByteBuffer commit, Segment segment) {
        commit.position(0).putInt(MAGIC_AND_VERSION).putInt(0).putInt(offset).putInt(length);
        commit.putLong(millis).putInt(chunks.size());
        for (ShardChunk listed : chunks) {
            commit.putInt(listed.shard())
                    .putInt(listed.chunk().length())
                    .putInt(listed.chunk().count());
        }
        commit.putInt(4, checksum(segment, offset, commit.slice(0, commit.position())));
    }

    /** Returns the intact header at an offset, if there is one. */
    static Optional<CommitHeader> read(Segment segment, int offset, StoredBytes file) throws IOException {
        ByteBuffer fixed = file.at(offset, FIXED_BYTES);
        if (fixed.limit() < FIXED_BYTES || fixed.getInt(0) != MAGIC_AND_VERSION || fixed.getInt(8) != offset) {
            return Optional.empty();
        }
        int count = fixed.getInt(24);
        if (count < 1 || count > Commit.MAX_RECORDS) {
            return Optional.empty();
        }
        ByteBuffer header = file.at(offset, bytesFor(count));
        if (header.limit() < bytesFor(count) || header.getInt(4) != checksum(segment, offset, header)) {
            return Optional.empty();
        }
        int length = header.getInt(12);
        if (length % SECTOR_BYTES != 0 || length <= 0 || length > Segment.MAX_OFFSET - offset) {
            return Optional.empty();
        }
        long millis = header.getLong(16);
        List<ShardChunk> chunks = new ArrayList<>(count);
        header.position(FIXED_BYTES);
        for (int at = offset + header.limit(); header.hasRemaining(); ) {
            int shard = header.getInt();
            Chunk chunk = new Chunk(at, header.getInt(), header.getInt(), millis);
            if (shard < 0 || !chunk.isPossible() || at + chunk.length() > offset + length) {
                return Optional.empty();
            }
            chunks.add(new ShardChunk(shard, chunk));
            at += chunk.length();
        }
        return Optional.of(new CommitHeader(offset, length, millis, chunks));
    }

    private static int checksum(Segment segment, int offset, ByteBuffer header) {
        CRC32C checksum = segment.checksumAt(offset);
        checksum.update(header.slice(8, header.limit() - 8));
        return (int) checksum.getValue();
    }
}
