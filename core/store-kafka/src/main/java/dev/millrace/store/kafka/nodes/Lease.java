package dev.millrace.store.kafka.nodes;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * This node's right to trust its copy of State. The lease starts just before a heartbeat is sent, by this node's
 * monotonic clock, so it ends before any other node considers it ended. Clocks of different nodes are never compared.
 */
public final class Lease {
    private final Duration length;
    private volatile long endNanos = System.nanoTime();
    private volatile long unbrokenSinceNanos = endNanos;
    private volatile CompletableFuture<Void> renewal = new CompletableFuture<>();

    Lease(Duration length) {
        this.length = length;
    }

    public boolean isHeld() {
        return System.nanoTime() - endNanos < 0;
    }

    /** Completes at the next renewal. Call this before {@link #isHeld}, so that no renewal is missed. */
    public CompletableFuture<Void> renewal() {
        return renewal;
    }

    /** Called by one thread, once a heartbeat that was sent after {@code sentNanos} has committed and come back. */
    void renew(long sentNanos) {
        if (!isHeld()) {
            unbrokenSinceNanos = System.nanoTime();
        }
        endNanos = sentNanos + length.toNanos();
        CompletableFuture<Void> awaited = renewal;
        renewal = new CompletableFuture<>();
        awaited.complete(null);
    }

    void end() {
        endNanos = System.nanoTime();
    }

    boolean hasBeenHeldFor(Duration time) {
        return isHeld() && System.nanoTime() - unbrokenSinceNanos > time.toNanos();
    }
}
