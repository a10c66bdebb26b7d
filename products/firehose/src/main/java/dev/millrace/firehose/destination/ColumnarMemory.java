package dev.millrace.firehose.destination;

import java.util.concurrent.Semaphore;

/**
 * Shares the heap among the writers of columnar files, each of which holds a row group or a stripe. The rest of a
 * delivery's work needs little, so many streams can be at it at once.
 */
public final class ColumnarMemory {
    private static final long HEAP_PER_WRITER = 256 << 20;

    private final Semaphore writers;
    private final long bytesEach;

    /** One writer's share, which is its own from {@link #take} to {@link #close}. */
    public final class Share implements AutoCloseable {
        private boolean taken;

        private Share() {}

        /** Waits for it, and returns its bytes. */
        public long take() {
            writers.acquireUninterruptibly();
            taken = true;
            return bytesEach;
        }

        @Override
        public void close() {
            if (taken) {
                taken = false;
                writers.release();
            }
        }
    }

    public ColumnarMemory(long heapBytes, int processors) {
        int count = (int) Math.max(1, Math.min(Math.max(2, processors), heapBytes / HEAP_PER_WRITER));
        writers = new Semaphore(count, true);
        bytesEach = heapBytes / 4 / count;
    }

    public Share share() {
        return new Share();
    }
}
