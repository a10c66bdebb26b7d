package dev.millrace.delivery.attempt;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Futures;
import dev.millrace.base.Threads;
import dev.millrace.delivery.spi.SinkTask;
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
 * A few threads that all deliveries share, to run several tasks of a batch at once. A delivery that finds none free runs the task on
 * its own thread, so no delivery can hold up another.
 */
public final class TaskPool implements AutoCloseable {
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
        void on(SinkTask task) throws IOException;
    }

    /** Begins no more tasks once one has failed, and returns or throws only when none is under way. */
    void forEach(List<SinkTask> tasks, Work work) throws IOException {
        Queue<SinkTask> waiting = new ConcurrentLinkedQueue<>(tasks);
        Runnable worker = () -> {
            try {
                for (SinkTask task; (task = waiting.poll()) != null; ) {
                    work.on(task);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } finally {
                waiting.clear();
            }
        };
        int count = Math.min(tasks.size(), THREADS + 1);
        try {
            Futures.await(CompletableFuture.allOf(IntStream.range(0, count)
                    .mapToObj(rank -> CompletableFuture.runAsync(worker, rank == count - 1 ? Runnable::run : threads))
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
