package dev.millrace.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;

/** {@link State} that keeps nothing, for tests that need no restart. */
public final class VolatileState extends MemoryState {
    private long revision;

    @Override
    public synchronized boolean commit(Transaction transaction) {
        if (!conditionsHold(transaction)) {
            return false;
        }
        apply(transaction, ++revision);
        return true;
    }

    @Override
    public CompletableFuture<Void> barrier() {
        return completedFuture(null);
    }
}
