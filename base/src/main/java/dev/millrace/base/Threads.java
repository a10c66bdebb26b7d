package dev.millrace.base;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Starts and stops the server's thread pools in one way. */
public final class Threads {
    private static final int STOP_SECONDS = 30;

    private Threads() {}

    public static ThreadFactory named(String job) {
        AtomicInteger count = new AtomicInteger();
        return work -> new Thread(work, "millrace-" + job + "-" + count.incrementAndGet());
    }

    /** Makes a pool that refuses work once its queue is full. */
    public static ExecutorService pool(String job, int threads, int maxQueued) {
        return new ThreadPoolExecutor(
                threads, threads, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(maxQueued), named(job));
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
