package dev.millrace.streams.catalog;

import dev.millrace.base.Scope;
import dev.millrace.store.Item;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import java.util.Optional;

/** Hands out the epochs of new shards: the present second, but always above the last one in the account and region. */
public final class ShardEpochs {
    private static final ValueFormat<Latest> FORMAT = new ValueFormat<>(Latest.class, 1);

    private final State state;

    private record Latest(long epoch) {}

    public ShardEpochs(State state) {
        this.state = state;
    }

    /** Takes {@code count} consecutive epochs as part of a transaction, and returns the first. */
    public long take(Scope scope, int count, long nowMillis, Transaction transaction) {
        String key = "shard-epochs/" + scope.key();
        Optional<Item> stored = state.get(key);
        long first = Math.max(
                nowMillis / 1000,
                stored.map(item -> FORMAT.decode(item).epoch() + 1).orElse(0L));
        transaction
                .expect(key, stored.map(Item::version).orElse(Item.ABSENT))
                .put(key, FORMAT.encode(new Latest(first + count - 1)));
        return first;
    }
}
