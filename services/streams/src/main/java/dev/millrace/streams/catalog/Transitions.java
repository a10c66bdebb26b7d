package dev.millrace.streams.catalog;

import dev.millrace.base.ThrottledLog;
import dev.millrace.store.Store;
import dev.millrace.store.StoreException;
import dev.millrace.store.Transaction;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.Reshard;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ConsumerStatus;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/**
 * Takes streams and consumers through CREATING, UPDATING and DELETING.
 *
 * <p>A change that spans State and the logs is first recorded as a status, and then carried out here in steps that are
 * safe to repeat. So after a crash, or a failed step, the next run finishes it.
 */
public final class Transitions {
    private final Catalog catalog;
    private final ShardEpochs epochs;
    private final Store store;
    private final TransitionTime transitionTime;
    private final Predicate<DataStream> isHeld;
    private final ThrottledLog failures = new ThrottledLog(Transitions.class);

    /** Each status lasts for {@code transitionTime}. DELETING also lasts while {@code isHeld} is true of the stream. */
    public Transitions(
            Catalog catalog,
            ShardEpochs epochs,
            Store store,
            TransitionTime transitionTime,
            Predicate<DataStream> isHeld) {
        this.isHeld = isHeld;
        this.catalog = catalog;
        this.epochs = epochs;
        this.store = store;
        this.transitionTime = transitionTime;
    }

    /** Returns when a status that begins now ends. */
    public long dueMillis() {
        return transitionTime.dueFrom(store.clock().millis());
    }

    /** Changes an ACTIVE stream by way of UPDATING, and returns it as it was before. */
    public DataStream update(StreamArn arn, BiFunction<DataStream, Transaction, DataStream> change) {
        DataStream before = catalog.update(arn, (stream, transaction) -> {
            stream.requireActive();
            DataStream changed = change.apply(stream, transaction);
            Reshard reshard = changed.transition().reshard();
            if (reshard != null) {
                // Room is reserved first, because the reshard cannot be undone once the parents are sealed.
                store.logs().reserve(stream.log(), reshard.target().count());
            }
            return changed.equals(stream)
                            || (reshard == null && transitionTime.length().isZero())
                    ? changed
                    : changed.with(new Transition(StreamStatus.UPDATING, dueMillis(), reshard));
        });
        advance(arn);
        return before;
    }

    /** Ends CREATING or UPDATING before its time. */
    public void finishNow(StreamArn arn) {
        catalog.updateIfPresent(arn, (stream, transaction) -> switch (stream.status()) {
            case CREATING, UPDATING ->
                stream.with(
                        new Transition(stream.status(), 0, stream.transition().reshard()));
            default -> stream;
        });
        advance(arn);
    }

    public void advanceAll() {
        long now = store.clock().millis();
        for (DataStream stream : catalog.all()) {
            boolean due =
                    isDue(stream, now) || stream.consumers().all().stream().anyMatch(consumer -> consumer.dueAt(now));
            if (due && store.cluster().runs(stream.job())) {
                advance(stream.arn(), transaction -> store.cluster().claim(stream.job(), transaction));
            }
        }
    }

    /**
     * Does what is due, and returns once every node's data path knows the stream as it is. A failure of the storage
     * leaves the rest for a later run.
     */
    public void advance(StreamArn arn) {
        advance(arn, transaction -> true);
    }

    private void advance(StreamArn arn, Predicate<Transaction> permitted) {
        try {
            catalog.updateIfPresent(arn, (stream, transaction) -> {
                if (!permitted.test(transaction)) {
                    return stream;
                }
                long now = store.clock().millis();
                DataStream advanced = advanceConsumers(stream, now, transaction);
                return isDue(stream, now) ? finish(advanced, transaction) : advanced;
            });
            store.cluster().awaitAllNodes();
        } catch (StoreException e) {
            failures.error(e.getMessage());
        }
    }

    private static boolean isDue(DataStream stream, long nowMillis) {
        return stream.status() != StreamStatus.ACTIVE && stream.transition().dueMillis() <= nowMillis;
    }

    private @Nullable DataStream finish(DataStream stream, Transaction transaction) {
        if (stream.status() == StreamStatus.DELETING) {
            if (isHeld.test(stream)) {
                return stream;
            }
            store.logs().delete(stream.log());
            deleteAll(Attachments.prefix(stream), transaction);
            return null;
        }
        Reshard reshard = stream.transition().reshard();
        ShardMap shards = reshard == null ? stream.shards() : carryOut(reshard, stream);
        // The intermediate shards between a reshard's splits and its merges are closed from the start.
        store.logs()
                .create(
                        stream.log(),
                        shards.nextIndex(),
                        index -> shards.find(index).map(StreamShard::closed).orElse(true));
        return stream.with(shards).with(Transition.NONE);
    }

    /** The parents are sealed before the children exist, so no record of a parent is later than one of its child. */
    private ShardMap carryOut(Reshard reshard, DataStream stream) {
        ShardMap before = stream.shards();
        long firstEpoch = epochs.reserve(stream.arn().scope(), store.clock().millis(), reshard.generations(before));
        store.logs().seal(stream.log(), reshard.closes(before));
        return reshard.applyTo(before, firstEpoch, store.clock().millis());
    }

    private DataStream advanceConsumers(DataStream stream, long nowMillis, Transaction transaction) {
        Consumers consumers = stream.consumers();
        for (StreamConsumer consumer : stream.consumers().all()) {
            if (consumer.dueAt(nowMillis) && consumer.status() == ConsumerStatus.CREATING) {
                consumers = consumers.with(consumer.withStatus(ConsumerStatus.ACTIVE, 0));
            } else if (consumer.dueAt(nowMillis)) {
                consumers = consumers.without(consumer);
                deleteAll(Attachments.prefix(stream, consumer), transaction);
            }
        }
        return stream.with(consumers);
    }

    private void deleteAll(String prefix, Transaction transaction) {
        store.state().scan(prefix).forEach(item -> transaction.delete(item.key()));
    }
}
