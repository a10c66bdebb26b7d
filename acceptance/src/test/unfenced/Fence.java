package dev.millrace.store.kafka.logs;

import dev.millrace.store.kafka.nodes.Lease;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;

/** Takes the real fence's place in HistoryTest, to show that the checker misses it. It trusts any old view. */
final class Fence {
    Fence(Layouts layouts, Lease lease) {}

    CompletableFuture<Layout> confirm(Layout used, Collection<Integer> shards) {
        return CompletableFuture.completedFuture(used);
    }
}
