package dev.millrace.firehose.model;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.millrace.base.Scope;
import dev.millrace.store.Cluster;
import dev.millrace.store.DecodedItems;
import dev.millrace.store.Item;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The Firehose streams of every account and region, kept in {@link State} and decoded once for each version. */
public final class DeliveryStreams {
    private static final String PREFIX = "firehoses/";
    private static final ValueFormat<DeliveryStream> FORMAT = new ValueFormat<>(DeliveryStream.class, 3);

    private final State state;
    private final Cluster cluster;
    private final Values<DeliveryStream> values;
    private final DecodedItems<DeliveryStream> decoded;
    private final AtomicLong changes = new AtomicLong();

    public DeliveryStreams(State state, Cluster cluster) {
        this.state = state;
        this.cluster = cluster;
        this.values = new Values<>(state, PREFIX, FORMAT);
        this.decoded = new DecodedItems<>(state, PREFIX);
        state.watch(PREFIX, key -> changes.incrementAndGet());
    }

    /** Returns a counter that increases whenever this node sees a stream change. */
    public long changes() {
        return changes.get();
    }

    /** Answers from this node's view, without blocking. */
    public Optional<DeliveryStream> find(FirehoseArn arn) {
        return state.get(PREFIX + arn.key()).map(this::decode);
    }

    /** Finds an ACTIVE stream. If this node knows of none, it first catches up with the other nodes. */
    public CompletableFuture<Optional<DeliveryStream>> findServing(FirehoseArn arn) {
        Optional<DeliveryStream> known =
                cluster.outage().isEmpty() ? find(arn).filter(DeliveryStream::servesData) : Optional.empty();
        return known.isPresent()
                ? completedFuture(known)
                : state.barrier().thenApply(caughtUp -> find(arn).filter(DeliveryStream::servesData));
    }

    /** Returns the latest description. It may block. */
    public DeliveryStream require(FirehoseArn arn) {
        state.catchUp();
        return find(arn).orElseThrow(arn::notFound);
    }

    /** Returns a scope's streams in the order of their names. It may block. */
    public Stream<DeliveryStream> list(Scope scope, String afterName) {
        state.catchUp();
        String prefix = PREFIX + scope.key();
        return state.scan(prefix, prefix + afterName, Integer.MAX_VALUE).stream()
                .map(this::decode);
    }

    /** Returns every stream in this node's view. */
    public List<DeliveryStream> all() {
        return state.scan(PREFIX).stream().map(this::decode).toList();
    }

    public void requireAbsent(FirehoseArn arn, Transaction transaction) {
        if (values.read(arn.key(), transaction).isPresent()) {
            throw FirehoseErrors.inUse(
                    "Firehose " + arn.name() + " under accountId " + arn.scope().account() + " already exists");
        }
    }

    public void put(DeliveryStream stream, Transaction transaction) {
        values.put(stream.arn().key(), stream, transaction);
    }

    /** Changes a stream, or removes it if {@code change} returns null. Losing a race reruns {@code change}. */
    public void update(FirehoseArn arn, BiFunction<DeliveryStream, Transaction, @Nullable DeliveryStream> change) {
        state.update(transaction ->
                apply(values.read(arn.key(), transaction).orElseThrow(arn::notFound), change, transaction));
    }

    /** As {@link #update}, and does nothing if the stream is gone or another has taken its name. */
    public void updateIfSame(
            DeliveryStream seen, BiFunction<DeliveryStream, Transaction, @Nullable DeliveryStream> change) {
        state.update(transaction -> values.read(seen.arn().key(), transaction)
                .filter(current -> current.id().equals(seen.id()))
                .ifPresent(current -> apply(current, change, transaction)));
    }

    private void apply(
            DeliveryStream current,
            BiFunction<DeliveryStream, Transaction, @Nullable DeliveryStream> change,
            Transaction transaction) {
        DeliveryStream changed = change.apply(current, transaction);
        if (changed == null) {
            values.delete(current.arn().key(), transaction);
        } else if (!changed.equals(current)) {
            put(changed, transaction);
        }
    }

    private DeliveryStream decode(Item item) {
        return decoded.of(item, FORMAT::decode);
    }
}
