package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.Source;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Tells whether an idle delivery has anything to look at, so that it costs no thread and no call to the store. */
final class Alarm {
    private final Map<Integer, CompletableFuture<Void>> waits = new HashMap<>();
    private volatile boolean news = true;
    private volatile long wakeMillis;

    boolean isQuiet(long nowMillis) {
        return !news && nowMillis < wakeMillis;
    }

    void ring() {
        news = true;
    }

    /** Stays quiet until a time, or until a shard has a record at or after its position. */
    @SuppressWarnings("FutureReturnValueIgnored") // A failure is news too.
    void set(Source feed, Map<Integer, Long> positions, long untilMillis) {
        wakeMillis = untilMillis;
        news = false;
        waits.values().removeIf(CompletableFuture::isDone);
        positions.forEach((shard, position) -> waits.computeIfAbsent(shard, unwatched -> {
            CompletableFuture<Void> wait = feed.awaitRecords(shard, position);
            wait.whenComplete((done, failure) -> ring());
            return wait;
        }));
    }

    void cancel() {
        waits.values().forEach(wait -> wait.cancel(false));
        waits.clear();
    }
}
