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
 * Runs writes in order on its own thread, one chunk at a time, while the caller parses the next chunk. The thread starts
 * with the first full chunk. If a write fails, a later call throws the failure and no further write runs.
 */
final class BackgroundWriter implements Closeable {
    /** The estimated heap that the rows of a chunk may hold. One chunk is collected while another is written. */
    static final long CHUNK_BYTES = 4 << 20;

    private final ExecutorService thread = Executors.newSingleThreadExecutor(Threads.named("parquet"));
    private CompletableFuture<Void> inFlight = CompletableFuture.completedFuture(null);
    private List<Write> pending = new ArrayList<>();
    private long pendingBytes;

    interface Write {
        void run() throws IOException;
    }

    /** A write that fills a chunk by itself completes before this returns, so two such rows are never held at once. */
    void add(Write write, long heapBytes) throws IOException {
        pending.add(write);
        pendingBytes += heapBytes;
        if (heapBytes >= CHUNK_BYTES) {
            finish();
        } else if (pendingBytes >= CHUNK_BYTES) {
            awaitInFlight();
            List<Write> chunk = take();
            inFlight = CompletableFuture.runAsync(() -> runUnchecked(chunk), thread);
        }
    }

    /** Returns once all writes are done. The caller may then touch what they wrote to. */
    void finish() throws IOException {
        awaitInFlight();
        run(take());
    }

    /** Drops the pending writes and waits for the running chunk, so that nothing is written afterwards. */
    @Override
    public void close() {
        inFlight.exceptionally(ignored -> null).join();
        Threads.drain(thread);
    }

    private List<Write> take() {
        List<Write> chunk = pending;
        pending = new ArrayList<>();
        pendingBytes = 0;
        return chunk;
    }

    private void awaitInFlight() throws IOException {
        try {
            Futures.await(inFlight);
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        } catch (CompletionException e) {
            // An Error such as a lack of heap is not the destination's failure, so it must not use up retries.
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
