package dev.millrace.store.kafka.nodes;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * This node's right to trust its view of State. It runs from just before a heartbeat was sent, by this node's monotonic
 * clock, so it ends before any other node takes it for ended. No two clocks are compared.
 */
public final class Lease {
    static final Duration LENGTH = Duration.ofSeconds(5);

    private volatile long endNanos = System.nanoTime();
    private volatile long unbrokenSinceNanos = endNanos;
    private volatile CompletableFuture<Void> renewal = new CompletableFuture<>();

    public boolean isHeld() {
        return System.nanoTime() - endNanos < 0;
    }

    /** Completes with the next renewal. Take it before asking {@link #isHeld}, so as not to miss one. */
    public CompletableFuture<Void> renewal() {
        return renewal;
    }

    /** Called by one thread, once a heartbeat that was sent after {@code sentNanos} has committed and come back. */
    void renew(long sentNanos) {
        if (!isHeld()) {
            unbrokenSinceNanos = System.nanoTime();
        }
        endNanos = sentNanos + LENGTH.toNanos();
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
