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
        return take(scope, nowMillis, 1, transaction);
    }

    /** Returns the first of several epochs. It commits by itself, so that a slow change does not keep losing to quick ones. */
    long reserve(Scope scope, long nowMillis, int count) {
        while (true) {
            Transaction transaction = new Transaction();
            long first = take(scope, nowMillis, count, transaction);
            if (state.commit(transaction)) {
                return first;
            }
        }
    }

    private long take(Scope scope, long nowMillis, int count, Transaction transaction) {
        Optional<Item> stored = state.get(key(scope));
        long epoch = Math.max(
                nowMillis / 1000,
                stored.map(item -> FORMAT.decode(item).epoch() + 1).orElse(0L));
        transaction.expect(key(scope), stored.map(Item::version).orElse(Item.ABSENT));
        transaction.put(key(scope), FORMAT.encode(new Latest(epoch + count - 1)));
        return epoch;
    }

    private static String key(Scope scope) {
        return "shard-epochs/" + scope.key();
    }
}
