package dev.millrace.delivery.engine;

import dev.millrace.store.State;
import dev.millrace.store.Store;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.sharding.StreamShard;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;

/** The checkpoints of all deliveries, in {@link State}. */
public final class Checkpoints {
    private final Store store;
    private final Values<Checkpoint> values;

    record Versioned(Checkpoint checkpoint, long version) {}

    public Checkpoints(Store store) {
        this.store = store;
        this.values = new Values<>(store.state(), "deliveries/", new ValueFormat<>(Checkpoint.class, 1));
    }

    /** Starts a delivery after the records that the stream holds now. It may block. */
    public void startAtTip(DataStream stream, UUID delivery, Transaction transaction) {
        Map<Integer, Long> tips = new TreeMap<>(store.logs()
                .ends(
                        stream.log(),
                        stream.shards().open().stream().map(StreamShard::index).toList()));
        values.put(
                Source.of(stream).key() + delivery,
                new Checkpoint(0, new Frontier(tips, stream.shards().nextIndex()), null),
                transaction);
    }

    public boolean hasIntent(Source source, UUID delivery) {
        return values.get(source.key() + delivery).map(Checkpoint::intent).isPresent();
    }

    public void delete(Source source, UUID delivery, Transaction transaction) {
        values.delete(source.key() + delivery, transaction);
    }

    /**
     * Returns when the oldest record arrived that a delivery has yet to take, if that is before the horizon. So a
     * stop of the server or a jump of the clock loses nothing. Only a delivery that fails lets go of expired records.
     */
    public long neededFrom(DataStream stream, long horizonMillis) {
        long needed = horizonMillis;
        for (Checkpoint checkpoint : values.all(Source.of(stream).key()).toList()) {
            Backlog backlog = new Backlog(checkpoint.frontier());
            backlog.extend(stream, store.logs(), horizonMillis, 1);
            Intent intent = checkpoint.intent();
            needed = Math.min(
                    needed,
                    intent == null || intent.expired()
                            ? backlog.oldestMillis()
                            : Math.min(intent.oldestMillis(), backlog.oldestMillis()));
        }
        return needed;
    }

    long versionOf(String key) {
        return values.versionOf(key);
    }

    Optional<Versioned> load(String key) {
        // Read first, the version can only be too old, which fails the next write.
        long version = values.versionOf(key);
        return values.get(key).map(checkpoint -> new Versioned(checkpoint, version));
    }

    /** Fails if anyone else has written since {@code before}. */
    Versioned replace(String key, Versioned before, Checkpoint after, Consumer<Transaction> claim) {
        Transaction transaction;
        do {
            if (values.versionOf(key) != before.version()) {
                throw new CancellationException("The delivery has ended, or has moved on elsewhere");
            }
            transaction = new Transaction();
            claim.accept(transaction);
            values.expect(key, before.version(), transaction);
            values.put(key, after, transaction);
        } while (!store.state().commit(transaction));
        return load(key).filter(stored -> stored.checkpoint().equals(after)).orElseThrow(CancellationException::new);
    }
}
