package dev.millrace.store.segments;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Keeps the indexes in memory, over all logs, below about twice a number of chunks. */
final class IndexBudget {
    private final int chunks;
    private final AtomicLong used = new AtomicLong();
    private final AtomicInteger indexes = new AtomicInteger();

    IndexBudget(int chunks) {
        this.chunks = chunks;
    }

    void open(MemoryIndex index) {
        indexes.incrementAndGet();
        grow(index.chunkCount());
    }

    void grow(int addedChunks) {
        used.addAndGet(addedChunks);
    }

    void close(MemoryIndex index) {
        indexes.decrementAndGet();
        grow(-index.chunkCount());
    }

    /** Whether the budget is used up and this index has more than its share. Its segment should then be finished. */
    boolean isOverdrawnBy(MemoryIndex index) {
        return used.get() >= chunks && (long) index.chunkCount() * indexes.get() >= chunks;
    }
}
