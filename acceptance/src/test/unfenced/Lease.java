package dev.millrace.store.kafka.nodes;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The other half of the fence that HistoryTest takes out. Its node never notices that it was paused. */
public final class Lease {
    Lease(Duration length) {}

    public boolean isHeld() {
        return true;
    }

    public CompletableFuture<Void> renewal() {
        return new CompletableFuture<>();
    }

    void renew(long sentNanos) {}

    void end() {}

    boolean hasBeenHeldFor(Duration time) {
        return true;
    }
}
