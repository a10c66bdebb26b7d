package dev.millrace.store.segments;

import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.OpenFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.SortedMap;
import java.util.zip.CRC32C;

/**
 * The index of a finished segment. Only its directory is held in memory; a look-up reads one page.
 *
 * <pre>
 * header:    magic "MRI", version u8, checksum u32, last arrival millis i64, page count u32
 * directory: for each page, by shard and offset: shard i32, offset in this file u32, entry count u32, checksum u32,
 *            and of its last chunk: offset + record count u32, arrival millis i64
 * pages:     entries of a {@link ChunkTable}
 * </pre>
 */
final class IndexFile implements SegmentIndex {
    private static final int MAGIC_AND_VERSION = 0x4d524901;
    private static final int HEADER_BYTES = 20;
    private static final int LINE_BYTES = 28;

    private final Segment segment;
    private final OpenFiles files;
    private final ByteBuffer head;

    /** The file is missing, or is not what was written. The data file can replace it. */
    static final class UnusableException extends IOException {
        UnusableException(Segment segment) {
            super("The index " + segment.indexFile() + " is missing or damaged");
        }
    }

    private IndexFile(Segment segment, OpenFiles files, ByteBuffer head) {
        this.segment = segment;
        this.files = files;
        this.head = head;
    }

    static ByteBuffer encode(Segment segment, MemoryIndex index) {
        SortedMap<Integer, ChunkTable> tables = index.tables();
        int pages = tables.values().stream()
                .mapToInt(table -> (table.size() + ChunkTable.PAGE_ENTRIES - 1) / ChunkTable.PAGE_ENTRIES)
                .sum();
        int headBytes = HEADER_BYTES + pages * LINE_BYTES;
        ByteBuffer file = ByteBuffer.allocate(headBytes + index.chunkCount() * ChunkTable.ENTRY_BYTES);
        ByteBuffer head = file.slice(0, headBytes);
        head.putInt(MAGIC_AND_VERSION).putInt(0).putLong(index.lastMillis()).putInt(pages);
        file.position(headBytes);
        tables.forEach((shard, table) -> {
            for (int first = 0; first < table.size(); first += ChunkTable.PAGE_ENTRIES) {
                int count = Math.min(ChunkTable.PAGE_ENTRIES, table.size() - first);
                Chunk last = table.get(first + count - 1);
                head.putInt(shard).putInt(file.position()).putInt(count);
                head.putInt(checksum(segment, table.bytes(first, count)));
                head.putInt(last.offset() + last.count()).putLong(last.millis());
                file.put(table.bytes(first, count));
            }
        });
        return file.putInt(4, checksum(segment, head.slice(8, headBytes - 8))).flip();
    }

    static IndexFile open(Segment segment, OpenFiles files) throws IOException {
        ByteBuffer header = read(segment, files, 0, HEADER_BYTES);
        long headBytes = HEADER_BYTES + Integer.toUnsignedLong(header.getInt(16)) * LINE_BYTES;
        if (header.getInt(0) != MAGIC_AND_VERSION) {
            throw new UnusableException(segment);
        }
        ByteBuffer head = read(segment, files, 0, headBytes);
        if (head.getInt(4) != checksum(segment, head.slice(8, head.limit() - 8))) {
            throw new UnusableException(segment);
        }
        return new IndexFile(segment, files, head);
    }

    @Override
    public List<Chunk> chunksFrom(int shard, int offset, long notBeforeMillis) throws IOException {
        int pages = head.getInt(16);
        int page = Bisect.first(pages, candidate -> {
            int line = HEADER_BYTES + candidate * LINE_BYTES;
            return head.getInt(line) == shard
                    ? head.getInt(line + 16) > offset && head.getLong(line + 20) >= notBeforeMillis
                    : head.getInt(line) > shard;
        });
        int line = HEADER_BYTES + page * LINE_BYTES;
        if (page == pages || head.getInt(line) != shard) {
            return List.of();
        }
        return pageAt(line).pageFrom(offset, notBeforeMillis);
    }

    /** Verifies every page, and returns where the last chunk that they list ends. */
    long verifiedEnd() throws IOException {
        long end = 0;
        for (int line = HEADER_BYTES; line < head.limit(); line += LINE_BYTES) {
            ChunkTable page = pageAt(line);
            Chunk last = page.get(page.size() - 1);
            end = Math.max(end, (long) last.offset() + last.length());
        }
        return end;
    }

    private ChunkTable pageAt(int line) throws IOException {
        ByteBuffer entries =
                read(segment, files, head.getInt(line + 4), (long) head.getInt(line + 8) * ChunkTable.ENTRY_BYTES);
        if (head.getInt(line + 12) != checksum(segment, entries.slice(0, entries.limit()))) {
            throw new UnusableException(segment);
        }
        ChunkTable page = new ChunkTable(entries);
        if (!isInOrder(line, page)) {
            throw new UnusableException(segment);
        }
        return page;
    }

    /**
     * Whether the page's chunks follow those of the shard's previous page, and end where the directory says. Readers
     * rely on this.
     */
    private boolean isInOrder(int line, ChunkTable page) {
        int shard = head.getInt(line);
        int before = line - LINE_BYTES;
        long end = before >= HEADER_BYTES && head.getInt(before) == shard ? Math.max(0, head.getInt(before + 16)) : 0;
        for (int index = 0; index < page.size(); index++) {
            Chunk chunk = page.get(index);
            if (chunk.offset() < end || !(shard == Chunk.UNKNOWN_SHARD ? chunk.count() > 0 : chunk.isPossible())) {
                return false;
            }
            end = (long) chunk.offset() + chunk.count();
        }
        return page.size() > 0 && end == head.getInt(line + 16) && end <= Segment.MAX_OFFSET;
    }

    @Override
    public long lastMillis() {
        return head.getLong(8);
    }

    int heapBytes() {
        return head.capacity();
    }

    private static ByteBuffer read(Segment segment, OpenFiles files, int offset, long length) throws IOException {
        try (OpenFiles.Lease lease = files.lease(segment.indexFile(), Disk.Mode.READ)) {
            if (offset < 0 || length < 0 || offset + length > lease.file().size()) {
                throw new UnusableException(segment);
            }
            ByteBuffer bytes = ByteBuffer.allocate((int) length);
            if (!lease.file().tryRead(bytes, offset)) {
                throw new UnusableException(segment);
            }
            return bytes;
        } catch (NoSuchFileException e) {
            throw new UnusableException(segment);
        }
    }

    private static int checksum(Segment segment, ByteBuffer bytes) {
        CRC32C checksum = segment.checksumAt(0);
        checksum.update(bytes);
        return (int) checksum.getValue();
    }
}
