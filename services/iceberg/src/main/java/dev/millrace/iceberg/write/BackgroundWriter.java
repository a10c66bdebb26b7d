package dev.millrace.iceberg.write;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Futures;
import dev.millrace.base.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Does writes in their order, a chunk at a time, on a thread of its own, while its caller parses the next chunk. The
 * thread starts with the first full chunk. A write that fails is thrown by a later call, and no write follows it.
 */
final class BackgroundWriter implements Closeable {
    /** About the most heap that the rows of a chunk hold. One chunk is gathered while another is written. */
    static final long CHUNK_BYTES = 4 << 20;

    private final ExecutorService thread = Executors.newSingleThreadExecutor(Threads.named("parquet"));
    private CompletableFuture<Void> underWay = CompletableFuture.completedFuture(null);
    private List<Write> gathered = new ArrayList<>();
    private long gatheredBytes;

    interface Write {
        void run() throws IOException;
    }

    /** One that fills a chunk by itself is done when this returns, so two such rows are never held at once. */
    void add(Write write, long heapBytes) throws IOException {
        gathered.add(write);
        gatheredBytes += heapBytes;
        if (heapBytes >= CHUNK_BYTES) {
            finish();
        } else if (gatheredBytes >= CHUNK_BYTES) {
            awaitUnderWay();
            List<Write> chunk = take();
            underWay = CompletableFuture.runAsync(() -> runUnchecked(chunk), thread);
        }
    }

    /** Returns once all writes are done. The caller may then touch what they wrote to. */
    void finish() throws IOException {
        awaitUnderWay();
        run(take());
    }

    /** Drops what is gathered, and waits for the chunk under way, so that nothing is written afterwards. */
    @Override
    public void close() {
        underWay.exceptionally(givenUp -> null).join();
        Threads.drain(thread);
    }

    private List<Write> take() {
        List<Write> chunk = gathered;
        gathered = new ArrayList<>();
        gatheredBytes = 0;
        return chunk;
    }

    private void awaitUnderWay() throws IOException {
        try {
            Futures.await(underWay);
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        } catch (CompletionException e) {
            // A lack of heap is no failure of the destination, so it must not use up retries.
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e;
        }
    }

    private static void runUnchecked(List<Write> chunk) {
        try {
            run(chunk);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void run(List<Write> chunk) throws IOException {
        for (Write write : chunk) {
            write.run();
        }
    }
}
