package dev.millrace.triggers.running;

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
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Gives a trigger's lanes their turns on the shared threads, a few at once, and wakes them from their rests. */
final class WorkerScheduler implements ShardWorker.Orders {
    private final Executor threads;
    private final int maxAtOnce;
    private volatile boolean stopping;
    private volatile long flushMillis = Job.NO_FLUSH;

    // Guarded by this. A lane that is not finished is in exactly one of the first three.
    private final Deque<ShardWorker> queued = new ArrayDeque<>();
    private final Set<ShardWorker> running = new HashSet<>();
    private final Map<ShardWorker, Rest> resting = new HashMap<>();
    private final Set<ShardWorker> wokenWhileRunning = new HashSet<>();
    private boolean anyEnded;

    WorkerScheduler(Executor threads, int maxAtOnce) {
        this.threads = threads;
        this.maxAtOnce = maxAtOnce;
    }

    @Override
    public boolean stopping() {
        return stopping;
    }

    @Override
    public long flushMillis() {
        return flushMillis;
    }

    synchronized void add(ShardWorker lane) {
        queued.add(lane);
        launch();
    }

    /** For a lane whose shard has expired. Only a resting one needs to be forgotten. */
    synchronized void remove(ShardWorker lane) {
        endRest(lane);
    }

    /** A new flush has each lane try once more, however long it meant to rest. */
    synchronized void flush(long millis) {
        if (flushMillis != millis) {
            flushMillis = millis;
            if (millis != Job.NO_FLUSH) {
                wokenWhileRunning.addAll(running);
                wakeDue(Rest.NEVER);
            }
        }
    }

    synchronized void wakeDue(long nowMillis) {
        List.copyOf(resting.entrySet()).stream()
                .filter(entry -> entry.getValue().untilMillis() <= nowMillis)
                .forEach(entry -> wake(entry.getKey(), entry.getValue()));
    }

    /** Whether no lane has had a turn since {@link #awaitQuiet}, and none is due one. */
    synchronized boolean isIdle(long nowMillis) {
        return isQuiet() && !anyEnded && resting.values().stream().allMatch(rest -> rest.untilMillis() > nowMillis);
    }

    synchronized boolean isQuiet() {
        return running.isEmpty() && (stopping || queued.isEmpty());
    }

    /** Waits until no lane has work, or for some real time, and returns whether none has. */
    synchronized boolean awaitQuiet(Duration patience) throws InterruptedIOException {
        long deadline = System.nanoTime() + patience.toNanos();
        try {
            for (long left; !isQuiet() && (left = deadline - System.nanoTime()) > 0; ) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
        anyEnded = false;
        return isQuiet();
    }

    synchronized List<Problem> problems() {
        return resting.values().stream()
                .flatMap(rest -> Stream.ofNullable(rest.problem()))
                .toList();
    }

    /** No turn begins after this, and those under way end after their present call. */
    synchronized void stop() {
        stopping = true;
        List.copyOf(resting.keySet()).forEach(this::endRest);
    }

    private synchronized void wake(ShardWorker lane, Rest from) {
        if (from.equals(resting.get(lane))) {
            endRest(lane);
            add(lane);
        }
    }

    private void endRest(ShardWorker lane) {
        Rest rest = resting.remove(lane);
        if (rest != null) {
            cancelNews(rest);
        }
    }

    private static void cancelNews(Rest rest) {
        if (rest.news() != null) {
            rest.news().cancel(false);
        }
    }

    private void launch() {
        while (!stopping && running.size() < maxAtOnce && !queued.isEmpty()) {
            ShardWorker lane = queued.remove();
            running.add(lane);
            try {
                threads.execute(() -> end(lane, lane.turn(this)));
            } catch (RejectedExecutionException serverIsStopping) {
                running.remove(lane);
                stop();
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failure is news too.
    private synchronized void end(ShardWorker lane, Rest rest) {
        running.remove(lane);
        anyEnded = true;
        boolean again = wokenWhileRunning.remove(lane) || rest.equals(Rest.NONE);
        if (stopping || lane.isFinished()) {
            cancelNews(rest);
        } else if (again) {
            cancelNews(rest);
            queued.add(lane);
        } else {
            resting.put(lane, rest);
            if (rest.news() != null) {
                rest.news().whenComplete((news, failure) -> wake(lane, rest));
            }
        }
        launch();
        if (isQuiet() || lane.isFinished()) {
            notifyAll();
        }
    }
}
