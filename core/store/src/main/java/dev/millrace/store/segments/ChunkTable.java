package dev.millrace.store.segments;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One shard's chunks in order, packed alike in memory and in an index file.
 *
 * <pre>
 * entry: offset u32, length u32, record count u32, arrival millis i64
 * </pre>
 */
final class ChunkTable {
    static final int ENTRY_BYTES = 20;

    /** The most entries that one look-up returns, and that one page of an index file holds. */
    static final int PAGE_ENTRIES = 128;

    // Filled up to its position.
    private ByteBuffer entries;

    ChunkTable() {
        this(ByteBuffer.allocate(2 * ENTRY_BYTES));
    }

    ChunkTable(ByteBuffer filled) {
        entries = filled;
    }

    void add(Chunk chunk) {
        if (!entries.hasRemaining()) {
            entries = ByteBuffer.allocate(entries.capacity() * 2).put(entries.flip());
        }
        entries.putInt(chunk.offset())
                .putInt(chunk.length())
                .putInt(chunk.count())
                .putLong(chunk.millis());
    }

    int size() {
        return entries.position() / ENTRY_BYTES;
    }

    Chunk get(int index) {
        int at = index * ENTRY_BYTES;
        return new Chunk(entries.getInt(at), entries.getInt(at + 4), entries.getInt(at + 8), entries.getLong(at + 12));
    }

    ByteBuffer bytes(int first, int count) {
        return entries.slice(first * ENTRY_BYTES, count * ENTRY_BYTES);
    }

    List<Chunk> pageFrom(int offset, long notBeforeMillis) {
        int first = Bisect.first(size(), index -> get(index).reaches(offset, notBeforeMillis));
        return IntStream.range(first, Math.min(size(), first + PAGE_ENTRIES))
                .mapToObj(this::get)
                .toList();
    }
}
