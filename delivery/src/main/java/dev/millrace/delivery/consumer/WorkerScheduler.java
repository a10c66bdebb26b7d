package dev.millrace.delivery.consumer;

import dev.millrace.delivery.scheduling.Job;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs one loop's workers on shared threads, a few at once, and wakes the workers that wait. */
final class WorkerScheduler {
    static final long NEVER = Long.MAX_VALUE;

    private final Executor threads;
    private final int maxActive;
    private volatile boolean stopped;
    private volatile long flushMillis = Job.NO_FLUSH;

    // Guarded by this. An unfinished worker is in exactly one of the first three.
    private final Deque<ShardWorker<?>> queued = new ArrayDeque<>();
    private final Set<ShardWorker<?>> running = new HashSet<>();
    private final Map<ShardWorker<?>, Wait> waiting = new HashMap<>();
    private final Set<ShardWorker<?>> wokenWhileRunning = new HashSet<>();
    private boolean anyHasRun;

    /** When a worker wants to run again: at a service time, or earlier if the signal completes. */
    record Wait(
            long untilMillis,
            @Nullable CompletableFuture<?> signal,
            @Nullable WorkerError error) {
        static final Wait NONE = until(Long.MIN_VALUE);

        static Wait until(long millis) {
            return new Wait(millis, null, null);
        }

        void cancel() {
            if (signal != null) {
                signal.cancel(false);
            }
        }
    }

    WorkerScheduler(Executor threads, int maxActive) {
        this.threads = threads;
        this.maxActive = maxActive;
    }

    boolean isStopped() {
        return stopped;
    }

    /** Records that had arrived by this time are due, whatever the batching window. */
    long flushMillis() {
        return flushMillis;
    }

    synchronized void add(ShardWorker<?> worker) {
        queued.add(worker);
        launch();
    }

    /** Forgets a worker if it is waiting. */
    synchronized void remove(ShardWorker<?> worker) {
        Wait wait = waiting.remove(worker);
        if (wait != null) {
            wait.cancel();
        }
    }

    /** A new flush makes each worker try once more, however long it meant to wait. */
    synchronized void flush(long millis) {
        if (flushMillis != millis) {
            flushMillis = millis;
            if (millis != Job.NO_FLUSH) {
                wokenWhileRunning.addAll(running);
                wakeDue(NEVER);
            }
        }
    }

    synchronized void wakeDue(long nowMillis) {
        List.copyOf(waiting.entrySet()).stream()
                .filter(entry -> entry.getValue().untilMillis() <= nowMillis)
                .forEach(entry -> wake(entry.getKey(), entry.getValue()));
    }

    /** Whether no worker has run since {@link #awaitQuiet}, and none is due. */
    synchronized boolean isIdle(long nowMillis) {
        return isQuiet() && !anyHasRun && waiting.values().stream().allMatch(wait -> wait.untilMillis() > nowMillis);
    }

    /** Waits until no worker has work, and returns false if the timeout passes first. The timeout is in real time. */
    synchronized boolean awaitQuiet(Duration timeout) throws InterruptedIOException {
        long deadline = System.nanoTime() + timeout.toNanos();
        try {
            for (long left; !isQuiet() && (left = deadline - System.nanoTime()) > 0; ) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
        anyHasRun = false;
        return isQuiet();
    }

    synchronized List<WorkerError> errors() {
        return waiting.values().stream()
                .flatMap(wait -> Stream.ofNullable(wait.error()))
                .toList();
    }

    /** No worker starts after this. A running worker returns after its current call. */
    synchronized void stop() {
        stopped = true;
        List.copyOf(waiting.keySet()).forEach(this::remove);
    }

    private boolean isQuiet() {
        return running.isEmpty() && (stopped || queued.isEmpty());
    }

    private synchronized void wake(ShardWorker<?> worker, Wait from) {
        if (from.equals(waiting.get(worker))) {
            remove(worker);
            add(worker);
        }
    }

    private void launch() {
        while (!stopped && running.size() < maxActive && !queued.isEmpty()) {
            ShardWorker<?> worker = queued.remove();
            running.add(worker);
            try {
                threads.execute(() -> afterRun(worker, worker.run(this)));
            } catch (RejectedExecutionException serverIsStopping) {
                running.remove(worker);
                stop();
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A signal that fails wakes the worker too.
    private synchronized void afterRun(ShardWorker<?> worker, Wait wait) {
        running.remove(worker);
        anyHasRun = true;
        boolean again = wokenWhileRunning.remove(worker) || wait.equals(Wait.NONE);
        if (stopped || worker.isFinished()) {
            wait.cancel();
        } else if (again) {
            wait.cancel();
            queued.add(worker);
        } else {
            waiting.put(worker, wait);
            if (wait.signal() != null) {
                wait.signal().whenComplete((result, failure) -> wake(worker, wait));
            }
        }
        launch();
        if (isQuiet() || worker.isFinished()) {
            notifyAll();
        }
    }
}
