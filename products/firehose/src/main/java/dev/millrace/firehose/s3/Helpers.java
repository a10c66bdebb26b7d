package dev.millrace.firehose.s3;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Futures;
import dev.millrace.base.Threads;
import dev.millrace.delivery.engine.Batch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * A few threads that all streams share, to write several objects at once: most of an object's time is spent waiting for
 * a disk or a service. A stream that finds none free does the work itself, so none can hold up another.
 */
public final class Helpers implements AutoCloseable {
    private static final int THREADS = 3;

    private final ExecutorService threads = new ThreadPoolExecutor(
            0,
            THREADS,
            10,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Threads.named("objects"),
            (task, pool) -> task.run());

    interface Work {
        void on(Batch.Part part) throws IOException;
    }

    /** Begins no more parts once one has failed, and returns or throws only when none is under way. */
    void forEach(List<Batch.Part> parts, Work work) throws IOException {
        Queue<Batch.Part> waiting = new ConcurrentLinkedQueue<>(parts);
        Runnable drain = () -> {
            try {
                for (Batch.Part part; (part = waiting.poll()) != null; ) {
                    work.on(part);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } finally {
                waiting.clear();
            }
        };
        int count = Math.min(parts.size(), THREADS + 1);
        try {
            Futures.await(CompletableFuture.allOf(IntStream.range(0, count)
                    .mapToObj(rank -> CompletableFuture.runAsync(drain, rank == count - 1 ? Runnable::run : threads))
                    .toArray(CompletableFuture<?>[]::new)));
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        }
    }

    @Override
    public void close() {
        Threads.drain(threads);
    }
}
