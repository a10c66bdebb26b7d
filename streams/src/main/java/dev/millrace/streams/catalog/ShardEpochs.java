package dev.millrace.streams.catalog;

import dev.millrace.base.Scope;
import dev.millrace.store.Item;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import java.util.Optional;

/**
 * Hands out the epochs of new shards: the present second, but always above the last one in the account and region.
 *
 * <p>Transactions that take an epoch conflict with each other, which also puts a scope's quota checks in a line.
 */
public final class ShardEpochs {
    private static final ValueFormat<Latest> FORMAT = new ValueFormat<>(Latest.class, 1);

    private final State state;

    private record Latest(long epoch) {}

    public ShardEpochs(State state) {
        this.state = state;
    }

    public long take(Scope scope, long nowMillis, Transaction transaction) {
        Optional<Item> stored = state.get(key(scope));
        long epoch = Math.max(
                nowMillis / 1000,
                stored.map(item -> FORMAT.decode(item).epoch() + 1).orElse(0L));
        transaction.expect(key(scope), stored.map(Item::version).orElse(Item.ABSENT));
        takeUpTo(scope, epoch, transaction);
        return epoch;
    }

    /** Follows {@link #take} in the same transaction, for shards that came in several generations. */
    void takeUpTo(Scope scope, long epoch, Transaction transaction) {
        transaction.put(key(scope), FORMAT.encode(new Latest(epoch)));
    }

    private static String key(Scope scope) {
        return "shard-epochs/" + scope.key();
    }
}
