package dev.millrace.store.kafka.logs;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.millrace.store.LogId;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.StoreException;
import dev.millrace.store.kafka.nodes.Lease;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Keeps a node with a stale layout from acknowledging or serving a record past a shard's end.
 *
 * <p>A seal marks the slot as closing, waits until every node has seen that or has lost its lease, and only then writes
 * the marker that is the end. So if a node holds its lease and still sees the slot open, no marker exists yet, and all
 * that Kafka had shown the node by then lies before the end.
 */
final class Fence {
    // Long enough for a seal that must wait out another node's lease.
    private static final Duration TIMEOUT = Duration.ofSeconds(7);

    private final Layouts layouts;
    private final Lease lease;

    Fence(Layouts layouts, Lease lease) {
        this.layouts = layouts;
        this.lease = lease;
    }

    /** Returns a layout that is valid for all chunks of these shards that Kafka stored or returned before this call. */
    CompletableFuture<Layout> confirm(Layout used, Collection<Integer> shards) {
        return confirm(used.log(), shards, System.nanoTime() + TIMEOUT.toNanos());
    }

    private CompletableFuture<Layout> confirm(LogId log, Collection<Integer> shards, long deadline) {
        CompletableFuture<Void> renewal = lease.renewal();
        if (!lease.isHeld()) {
            return retryAfter(
                    renewal.copy(), "Kafka is unreachable. This node could not renew its lease", log, shards, deadline);
        }
        Layout layout = layouts.find(log).orElse(null);
        if (layout == null) {
            return failedFuture(new NoSuchLogException(log));
        }
        return shards.stream().anyMatch(shard -> layout.slot(shard).end() == Slot.CLOSING)
                ? retryAfter(layouts.changeAfter(layout), "The shard is being closed. Try again", log, shards, deadline)
                : completedFuture(layout);
    }

    private CompletableFuture<Layout> retryAfter(
            CompletableFuture<Void> event, String reason, LogId log, Collection<Integer> shards, long deadline) {
        return event.orTimeout(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)
                .exceptionally(timedOut -> {
                    throw new StoreException(reason);
                })
                .thenCompose(happened -> confirm(log, shards, deadline));
    }
}
