package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.Source;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Knows whether a delivery has nothing to do, so that an idle one costs no thread and no call to the store. */
final class IdleTracker {
    private final Map<Integer, CompletableFuture<Void>> waits = new HashMap<>();

    private volatile boolean awake = true;
    private volatile long wakeMillis;

    boolean isIdle(long nowMillis) {
        return !awake && nowMillis < wakeMillis;
    }

    void wake() {
        awake = true;
    }

    /** Becomes idle until a time, or until a shard has a record at or after its position. */
    @SuppressWarnings(
            "FutureReturnValueIgnored") // A failed wait wakes the delivery too, and its next step meets the failure.
    void idleUntil(Source source, Map<Integer, Long> positions, long untilMillis) {
        wakeMillis = untilMillis;
        awake = false;
        waits.values().removeIf(CompletableFuture::isDone);
        positions.forEach((shard, position) -> waits.computeIfAbsent(shard, unwatched -> {
            CompletableFuture<Void> wait = source.awaitRecords(shard, position);
            wait.whenComplete((done, failure) -> wake());
            return wait;
        }));
    }

    void cancel() {
        waits.values().forEach(wait -> wait.cancel(false));
        waits.clear();
    }
}
