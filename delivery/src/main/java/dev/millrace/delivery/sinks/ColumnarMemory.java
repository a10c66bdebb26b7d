package dev.millrace.delivery.sinks;

import java.util.concurrent.Semaphore;

/**
 * Shares the heap among the writers of columnar files, each of which holds a row group or a stripe. The rest of a
 * delivery's work needs little, so many streams can be at it at once.
 */
public final class ColumnarMemory {
    private static final long HEAP_PER_WRITER = 256 << 20;

    private final Semaphore writers;
    private final long bytesEach;

    /** One writer's share of the heap. Closing it a second time does nothing. */
    public final class Share implements AutoCloseable {
        private boolean released;

        private Share() {}

        public long bytes() {
            return bytesEach;
        }

        @Override
        public void close() {
            if (!released) {
                released = true;
                writers.release();
            }
        }
    }

    public ColumnarMemory(long heapBytes, int processors) {
        int count = (int) Math.max(1, Math.min(Math.max(2, processors), heapBytes / HEAP_PER_WRITER));
        writers = new Semaphore(count, true);
        bytesEach = heapBytes / 4 / count;
    }

    /** Waits until a share is free. */
    public Share acquire() {
        writers.acquireUninterruptibly();
        return new Share();
    }
}
