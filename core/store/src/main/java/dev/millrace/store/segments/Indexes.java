package dev.millrace.store.segments;

import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.OpenFiles;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the index of any segment, keeps recent directories in memory, and rebuilds a damaged index from its data. */
final class Indexes {
    private static final Logger LOG = LoggerFactory.getLogger(Indexes.class);
    private static final int MAX_CACHED_BYTES = 16 << 20;
    private static final int BYTES_PER_CACHE_ENTRY = 200;

    private final Disk disk;
    private final OpenFiles files;
    private final SegmentScanner scanner;

    private final Map<Segment, IndexFile> leastRecentFirst = new LinkedHashMap<>(16, 0.75f, true);
    private int cachedBytes;

    interface Query<T> {
        T ask(SegmentIndex index) throws IOException;
    }

    Indexes(Disk disk, OpenFiles files, SegmentScanner scanner) {
        this.disk = disk;
        this.files = files;
        this.scanner = scanner;
    }

    <T> T query(Segment segment, Query<T> query) throws IOException {
        MemoryIndex inMemory = segment.memoryIndex();
        try {
            return query.ask(inMemory != null ? inMemory : indexFile(segment));
        } catch (IndexFile.UnusableException e) {
            return query.ask(rebuild(segment, e));
        }
    }

    /** Durably moves a segment's index from memory to its file. */
    void store(Segment segment, MemoryIndex index) throws IOException {
        disk.replace(segment.indexFile(), IndexFile.encode(segment, index));
        forget(segment);
        segment.useMemoryIndex(null);
    }

    /** Call after deleting or replacing an index file. */
    synchronized void forget(Segment segment) {
        files.forget(segment.indexFile());
        evict(segment);
    }

    private IndexFile indexFile(Segment segment) throws IOException {
        IndexFile index;
        synchronized (this) {
            index = leastRecentFirst.get(segment);
        }
        if (index == null) {
            index = IndexFile.open(segment, files);
            remember(segment, index);
        }
        return index;
    }

    private synchronized void remember(Segment segment, IndexFile index) {
        evict(segment);
        leastRecentFirst.put(segment, index);
        cachedBytes += index.heapBytes() + BYTES_PER_CACHE_ENTRY;
        while (cachedBytes > MAX_CACHED_BYTES) {
            evict(leastRecentFirst.keySet().iterator().next());
        }
    }

    private void evict(Segment segment) {
        IndexFile index = leastRecentFirst.remove(segment);
        if (index != null) {
            cachedBytes -= index.heapBytes() + BYTES_PER_CACHE_ENTRY;
        }
    }

    private MemoryIndex rebuild(Segment segment, IOException reason) throws IOException {
        // Trimming takes this lock too, so an index is never written for a segment that is gone.
        synchronized (segment) {
            if (segment.isTrimmed()) {
                return new MemoryIndex(segment);
            }
            MemoryIndex index = segment.memoryIndex();
            if (index != null) {
                return index;
            }
            LOG.warn("{}; rebuilding it from the data", reason.getMessage());
            index = scanner.scanFinished(segment);
            segment.useMemoryIndex(index);
            // With damaged data, leave the files as they are for whoever restores them.
            if (!index.hasUnreadable()) {
                try {
                    store(segment, index);
                } catch (IOException e) {
                    LOG.warn("Cannot write {}; keeping it in memory", segment.indexFile(), e);
                }
            }
            return index;
        }
    }
}
