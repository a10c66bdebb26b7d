package dev.millrace.bench.load;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.LongSupplier;
import org.HdrHistogram.Histogram;

/**
 * Keeps one call under way on each connection until a limit. It starts and ends with none under way, so every
 * counted record was both sent and answered within the measured time.
 */
public final class ClosedLoop {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final Limit limit;
    private final LongSupplier nanoClock;
    private final long startNanos;
    private final CompletableFuture<Measurement> result = new CompletableFuture<>();

    // Guarded by this.
    private final Histogram latencyNanos = new Histogram(3);
    private Outcome total = Outcome.NOTHING;
    private long lastProgressNanos;
    private int busyCallers;

    /** Starts a connection's next call, if it has one. */
    public interface Caller {
        Optional<CompletableFuture<Outcome>> call();
    }

    private ClosedLoop(int callers, Limit limit, LongSupplier nanoClock) {
        this.busyCallers = callers;
        this.limit = limit;
        this.nanoClock = nanoClock;
        this.startNanos = nanoClock.getAsLong();
        this.lastProgressNanos = startNanos;
    }

    public static Measurement run(List<Caller> callers, Limit limit, LongSupplier nanoClock) {
        ClosedLoop loop = new ClosedLoop(callers.size(), limit, nanoClock);
        callers.forEach(loop::callAgain);
        try {
            return loop.result.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    private void callAgain(Caller caller) {
        long sentNanos = nanoClock.getAsLong();
        Optional<CompletableFuture<Outcome>> call = isOver(sentNanos) ? Optional.empty() : caller.call();
        if (call.isEmpty()) {
            retire();
            return;
        }
        call.get()
                .thenAccept(outcome -> {
                    count(outcome, sentNanos);
                    callAgain(caller);
                })
                .exceptionally(failure -> {
                    result.completeExceptionally(failure);
                    return null;
                });
    }

    private synchronized boolean isOver(long nowNanos) {
        return result.isDone() || nowNanos - startNanos >= limit.nanos() || total.bytes() >= limit.bytes();
    }

    private synchronized void count(Outcome outcome, long sentNanos) {
        long nowNanos = nanoClock.getAsLong();
        total = total.plus(outcome);
        if (outcome.records() > 0) {
            // Refusals and empty pages are quick, and would flatter the percentiles.
            latencyNanos.recordValue(nowNanos - sentNanos);
            lastProgressNanos = nowNanos;
        } else if (outcome.anyRefused() && nowNanos - lastProgressNanos > TIMEOUT.toNanos()) {
            throw new BenchFailure(
                    "every call has been throttled or has failed for %d s".formatted(TIMEOUT.toSeconds()));
        }
    }

    private synchronized void retire() {
        if (--busyCallers == 0) {
            result.complete(new Measurement(total, Duration.ofNanos(nanoClock.getAsLong() - startNanos), latencyNanos));
        }
    }
}
