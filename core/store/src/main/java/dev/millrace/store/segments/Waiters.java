package dev.millrace.store.segments;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** The readers that are waiting for new records in a log's shards. */
final class Waiters {
    private final Map<Integer, Set<CompletableFuture<Void>>> byShard = new ConcurrentHashMap<>();

    // The callback only tidies up after a cancellation, and the sets compare by identity.
    @SuppressWarnings({"FutureReturnValueIgnored", "CollectionUndefinedEquality"})
    CompletableFuture<Void> add(int shard) {
        CompletableFuture<Void> waiter = new CompletableFuture<>();
        byShard.compute(shard, (unused, present) -> {
            Set<CompletableFuture<Void>> waiters =
                    present != null ? present : Collections.newSetFromMap(new IdentityHashMap<>());
            waiters.add(waiter);
            return waiters;
        });
        waiter.whenComplete((unused, failure) -> byShard.computeIfPresent(shard, (same, waiters) -> {
            waiters.remove(waiter);
            return waiters.isEmpty() ? null : waiters;
        }));
        return waiter;
    }

    void wake(int shard) {
        take(shard).forEach(waiter -> waiter.complete(null));
    }

    void failAll(RuntimeException reason) {
        byShard.keySet().forEach(shard -> take(shard).forEach(waiter -> waiter.completeExceptionally(reason)));
    }

    private Set<CompletableFuture<Void>> take(int shard) {
        return Objects.requireNonNullElse(byShard.remove(shard), Set.of());
    }
}
