package dev.millrace.streams.catalog;

import dev.millrace.base.Scope;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;

/**
 * Allocates the epochs of new shards: the current second, but always above the last one in the account and region.
 *
 * <p>Transactions that take an epoch conflict with each other, which also serializes a scope's quota checks.
 */
public final class ShardEpochs {
    private final State state;
    private final Values<Latest> latest;

    private record Latest(long epoch) {}

    public ShardEpochs(State state) {
        this.state = state;
        this.latest = new Values<>(state, "shard-epochs/", new ValueFormat<>(Latest.class, 1));
    }

    public long take(Scope scope, long nowMillis, Transaction transaction) {
        return take(scope, nowMillis, 1, transaction);
    }

    /**
     * Reserves several epochs and returns the first. This commits separately, so that a slow change does not keep
     * losing conflicts to quick ones.
     */
    long reserve(Scope scope, long nowMillis, int count) {
        return state.transact(transaction -> take(scope, nowMillis, count, transaction));
    }

    private long take(Scope scope, long nowMillis, int count, Transaction transaction) {
        long next = latest.read(scope.key(), transaction)
                .map(stored -> stored.epoch() + 1)
                .orElse(0L);
        long epoch = Math.max(nowMillis / 1000, next);
        latest.put(scope.key(), new Latest(epoch + count - 1), transaction);
        return epoch;
    }
}
