package dev.millrace.store.kafka.state;

import static java.util.Objects.requireNonNullElse;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets many callers share a round trip. Each caller gets a round trip that starts after its call, and only one is in
 * flight at a time.
 */
final class SharedRounds {
    private final Supplier<CompletableFuture<?>> round;

    // Guarded by this.
    private boolean underWay;
    private @Nullable CompletableFuture<Void> waiting;

    SharedRounds(Supplier<CompletableFuture<?>> round) {
        this.round = round;
    }

    CompletableFuture<Void> next() {
        CompletableFuture<Void> joined;
        synchronized (this) {
            if (waiting == null) {
                waiting = new CompletableFuture<>();
            }
            joined = waiting.copy();
            if (underWay) {
                return joined;
            }
            underWay = true;
        }
        begin();
        return joined;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The outcome is passed on.
    private void begin() {
        CompletableFuture<Void> served = takeWaiting();
        if (served != null) {
            round.get().whenComplete((result, failure) -> {
                if (failure == null) {
                    begin();
                    served.complete(null);
                } else {
                    // The waiting callers fail too, or they would sit through a second time-out.
                    CompletableFuture<Void> others = giveUp();
                    served.completeExceptionally(failure);
                    others.completeExceptionally(failure);
                }
            });
        }
    }

    private synchronized @Nullable CompletableFuture<Void> takeWaiting() {
        CompletableFuture<Void> taken = waiting;
        waiting = null;
        underWay = taken != null;
        return taken;
    }

    private synchronized CompletableFuture<Void> giveUp() {
        CompletableFuture<Void> taken = requireNonNullElse(takeWaiting(), new CompletableFuture<>());
        underWay = false;
        return taken;
    }
}
