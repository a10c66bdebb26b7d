package dev.millrace.base;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Starts and stops the server's thread pools in one way. */
public final class Threads {
    private static final int STOP_SECONDS = 30;
    private static final int IDLE_SECONDS = 10;

    private Threads() {}

    public static ThreadFactory named(String job) {
        AtomicInteger count = new AtomicInteger();
        return work -> new Thread(work, "millrace-" + job + "-" + count.incrementAndGet());
    }

    /** Makes a pool that refuses work once its queue is full.  */
    public static ThreadPoolExecutor pool(String job, int threads, int maxQueued) {
        return new ThreadPoolExecutor(
                threads, threads, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(maxQueued), named(job));
    }

    /** Makes a pool that starts a thread only when all are busy, and ends idle ones. Its callers must bound its queue. */
    public static ThreadPoolExecutor elasticPool(String job, int maxThreads) {
        // A pool grows only when its queue declines a task. So this queue accepts a task only if an idle thread is
        // waiting.
        LinkedTransferQueue<Runnable> queue = new LinkedTransferQueue<>() {
            @Override
            public boolean offer(Runnable task) {
                return tryTransfer(task);
            }
        };
        return new ThreadPoolExecutor(
                1, maxThreads, IDLE_SECONDS, TimeUnit.SECONDS, queue, named(job), (task, pool) -> {
                    if (pool.isShutdown()) {
                        throw new RejectedExecutionException("The pool has been shut down");
                    }
                    queue.put(task);
                });
    }

    /** Lets queued work finish. It never interrupts, because an interrupt closes the file that a thread is using. */
    public static void drain(ExecutorService pool) {
        pool.shutdown();
        try {
            if (!pool.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS)) {
                throw new IllegalStateException("Work is still running after " + STOP_SECONDS + " s: " + pool);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
