package dev.millrace.streams.catalog;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.millrace.base.Scope;
import dev.millrace.store.Cluster;
import dev.millrace.store.DecodedItems;
import dev.millrace.store.Item;
import dev.millrace.store.LogId;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The streams of every account and region, kept in {@link State} and decoded once for each version. */
public final class Catalog {
    private static final String PREFIX = "streams/";
    private static final ValueFormat<DataStream> FORMAT = new ValueFormat<>(DataStream.class, 2, 2);

    private final State state;
    private final Cluster cluster;
    private final DecodedItems<DataStream> decoded;
    private final Map<String, CompletableFuture<Void>> awaitedChanges = new ConcurrentHashMap<>();

    // The descriptions that this node is committing. Keeping them saves the event loops from decoding a large
    // description.
    private final Map<String, Encoded> committing = new ConcurrentHashMap<>();

    @SuppressWarnings("ArrayRecordComponent") // The bytes are recognised by their identity.
    private record Encoded(DataStream stream, byte[] bytes) {}

    /** A change to one stream, which may write other keys in the same transaction. */
    public interface Change {
        /** Returns the new description; the same one to leave it; or null to remove it. */
        @Nullable
        DataStream apply(DataStream current, Transaction transaction);
    }

    public Catalog(State state, Cluster cluster) {
        this.state = state;
        this.cluster = cluster;
        this.decoded = new DecodedItems<>(state, PREFIX);
        state.watch(PREFIX, key -> {
            CompletableFuture<Void> change = awaitedChanges.remove(key);
            if (change != null) {
                change.complete(null);
            }
        });
    }

    /** Tells a listener, which must not block, of every stream that is created, changed or removed. */
    public void onChange(Consumer<StreamArn> listener) {
        state.watch(PREFIX, key -> {
            String[] parts = key.split("/", -1);
            listener.accept(new StreamArn(new Scope(parts[1], parts[2]), parts[3]));
        });
    }

    /** Completes once the stream's description differs from {@code seen}. */
    public CompletableFuture<Void> changeAfter(DataStream seen) {
        CompletableFuture<Void> change =
                awaitedChanges.computeIfAbsent(key(seen.arn()), key -> new CompletableFuture<>());
        return find(seen.arn()).equals(Optional.of(seen)) ? change.copy() : completedFuture(null);
    }

    /** Answers from this node's copy of the state, without blocking. */
    public Optional<DataStream> find(StreamArn arn) {
        return state.get(key(arn)).map(this::decode);
    }

    /** As {@link #find}, if the name still belongs to the stream with this log. */
    public Optional<DataStream> find(StreamArn arn, LogId log) {
        return find(arn).filter(stream -> stream.log().equals(log));
    }

    /** As {@link #find}, but finds nothing while this node's copy of the state may be far behind, as after a pause. */
    public Optional<DataStream> findIfRecent(StreamArn arn) {
        return cluster.outage().isEmpty() ? find(arn) : Optional.empty();
    }

    /** As {@link #find}, but first catches up with other nodes if the stream seems unable to serve data. */
    public CompletableFuture<Optional<DataStream>> findServing(StreamArn arn) {
        Optional<DataStream> known = findIfRecent(arn).filter(DataStream::servesData);
        return known.isPresent()
                ? completedFuture(known)
                : state.barrier().thenApply(caughtUp -> find(arn).filter(DataStream::servesData));
    }

    /** As {@link #find}, after catching up with other nodes. May block. */
    public Optional<DataStream> findLatest(StreamArn arn) {
        state.catchUp();
        return find(arn);
    }

    /** Returns the latest description. May block. */
    public DataStream require(StreamArn arn) {
        return findLatest(arn).orElseThrow(() -> KinesisErrors.streamNotFound(arn));
    }

    /** Returns a scope's streams in the order of their names. May block. */
    public List<DataStream> list(Scope scope, String afterName, int limit) {
        state.catchUp();
        String prefix = PREFIX + scope.key();
        return state.scan(prefix, prefix + afterName, limit).stream()
                .map(this::decode)
                .toList();
    }

    /** Returns every stream in this node's copy of the state. */
    public List<DataStream> all() {
        return state.scan(PREFIX).stream().map(this::decode).toList();
    }

    /** Stores a new stream. A conflicting commit reruns {@code describe}, so every check belongs inside it. */
    public void create(StreamArn arn, Function<Transaction, DataStream> describe) {
        state.update(transaction -> {
            if (state.read(key(arn), transaction).isPresent()) {
                throw KinesisErrors.inUse("Stream " + arn.inAccount() + " already exists.");
            }
            transaction.put(key(arn), FORMAT.encode(describe.apply(transaction)));
        });
    }

    /**
     * Changes a stream, and returns it as it was before. A conflicting commit reruns {@code change}, so every check
     * belongs inside it.
     */
    public DataStream update(StreamArn arn, Change change) {
        return updateIfPresent(arn, change).orElseThrow(() -> KinesisErrors.streamNotFound(arn));
    }

    public Optional<DataStream> updateIfPresent(StreamArn arn, Change change) {
        state.catchUp();
        String key = key(arn);
        while (true) {
            Item item = state.get(key).orElse(null);
            if (item == null) {
                return Optional.empty();
            }
            Transaction transaction = new Transaction().expect(key, item.version());
            DataStream current = decode(item);
            DataStream changed = change.apply(current, transaction);
            if (changed == null) {
                transaction.delete(key);
            }
            boolean done = (changed != null && !changed.equals(current))
                    ? commitWith(changed, transaction)
                    : (transaction.writes().isEmpty() || state.commit(transaction));
            if (done) {
                return Optional.of(current);
            }
        }
    }

    private boolean commitWith(DataStream changed, Transaction transaction) {
        String key = key(changed.arn());
        Encoded encoded = new Encoded(changed, FORMAT.encode(changed));
        committing.put(key, encoded);
        try {
            return state.commit(transaction.put(key, encoded.bytes()));
        } finally {
            state.get(key).ifPresent(this::decode);
            committing.remove(key, encoded);
        }
    }

    /** Descriptions of one version are the same object, and so have the same shard map. */
    private DataStream decode(Item item) {
        return decoded.of(item, this::recogniseOrParse);
    }

    private DataStream recogniseOrParse(Item item) {
        Encoded ours = committing.get(item.key());
        return ours != null && ours.bytes() == item.value() ? ours.stream() : FORMAT.decode(item);
    }

    private static String key(StreamArn arn) {
        return PREFIX + arn.scope().key() + arn.name();
    }
}
