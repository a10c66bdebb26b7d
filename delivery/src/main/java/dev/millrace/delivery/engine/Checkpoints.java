package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.LogSource;
import dev.millrace.delivery.source.SourceShard;

import dev.millrace.delivery.kinesis.SourceStream;
import dev.millrace.delivery.source.Source;

import static java.util.stream.Collectors.toMap;

import dev.millrace.store.Item;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.State;
import dev.millrace.store.Store;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.sharding.StreamShard;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The checkpoints of all deliveries, in {@link State}. The key of each is its feed's, followed by the delivery's id. */
public final class Checkpoints {
    private static final Duration STAGE_RETENTION = Duration.ofDays(1);

    private final Store store;
    private final Values<Checkpoint> values;

    record Versioned(Checkpoint checkpoint, long version) {}

    public Checkpoints(Store store) {
        this.store = store;
        this.values = new Values<>(store.state(), "deliveries/", new ValueFormat<>(Checkpoint.class, 3));
    }

    /** Starts a delivery after the records that the feed holds now. It may block. */
    public void startAtTip(String feedKey, Source feed, UUID delivery, Transaction transaction) {
        Map<Integer, Long> tips =
                feed.ends(feed.shards().all().stream().filter(shard -> !shard.closed()).map(SourceShard::index).toList());
        values.put(
                feedKey + delivery,
                Checkpoint.at(
                        new ShardOffsets(new TreeMap<>(tips), feed.shards().nextIndex())),
                transaction);
    }

    /** Starts a delivery with the records that arrived at or after a time. It may block. */
    public void startAtTime(String feedKey, LogSource feed, long millis, UUID delivery, Transaction transaction) {
        startAt(feedKey, null, feed.positionsAt(millis), delivery, transaction);
    }

    /** Starts a delivery at a position in each of the shards that the feed has now. See {@link Source#id}. */
    public void startAt(
            String feedKey,
            @Nullable String feedId,
            Map<Integer, Long> positions,
            UUID delivery,
            Transaction transaction) {
        int nextShard =
                positions.keySet().stream().mapToInt(shard -> shard + 1).max().orElse(0);
        values.put(
                feedKey + delivery,
                Checkpoint.at(new ShardOffsets(positions, nextShard)).reading(feedId),
                transaction);
    }

    public void startAtBeginning(String feedKey, UUID delivery, Transaction transaction) {
        values.put(feedKey + delivery, Checkpoint.at(ShardOffsets.BEGINNING), transaction);
    }

    /**
     * Moves a delivery to the beginning of another feed. It keeps what it has staged, and goes on counting its batches.
     * It must have no batch of the old feed's under way.
     */
    public void move(String feedKey, String newFeedKey, UUID delivery, Transaction transaction) {
        values.read(feedKey + delivery, transaction).ifPresent(checkpoint -> {
            values.delete(feedKey + delivery, transaction);
            values.put(newFeedKey + delivery, checkpoint.with(ShardOffsets.BEGINNING), transaction);
        });
    }

    public boolean exists(String feedKey, UUID delivery) {
        return values.versionOf(feedKey + delivery) != Item.ABSENT;
    }

    public boolean hasIntentOfFeed(String feedKey, UUID delivery) {
        return values.get(feedKey + delivery)
                .filter(Checkpoint::hasIntentOfFeed)
                .isPresent();
    }

    /**
     * Whether any delivery has yet to deliver, stage or give up a record of the feed. It may block. The feed is asked first,
     * so that a deleted log throws even if a batch of it is open, which could never be finished.
     */
    public boolean anyNeeds(String feedKey, Source feed) {
        return values.all(feedKey)
                .anyMatch(checkpoint ->
                        checkpoint.frontier().oldestIn(feed) != Long.MAX_VALUE || checkpoint.hasIntentOfFeed());
    }

    public void delete(String feedKey, UUID delivery, Transaction transaction) {
        values.delete(feedKey + delivery, transaction);
    }

    /**
     * Returns when the oldest record arrived that a delivery has yet to take, if that is before the horizon. So a
     * stop of the server or a jump of the clock loses nothing. Only a delivery that fails lets go of expired records.
     */
    public long neededFrom(String feedKey, Source feed, long horizonMillis) {
        long needed = horizonMillis;
        for (Checkpoint checkpoint : values.all(feedKey).toList()) {
            Backlog backlog = new Backlog(checkpoint.frontier());
            backlog.extend(feed, horizonMillis, 1);
            needed = Math.min(needed, backlog.oldestMillis());
            Intent intent = checkpoint.intent();
            if (intent != null && !intent.expired() && intent.buffers() == null) {
                needed = Math.min(needed, intent.oldestMillis());
            }
        }
        return needed;
    }

    /**
     * Finds where a delivery stands from what is stored alone, so the answer holds although its job hangs or has no
     * thread. Without a feed, it knows only of the records that the checkpoint names. It may block.
     */
    public Optional<DeliveryLag> standingOf(String feedKey, UUID delivery, @Nullable Source feed) {
        return values.get(feedKey + delivery).map(checkpoint -> {
            long unread = feed == null ? Long.MAX_VALUE : checkpoint.frontier().oldestIn(feed);
            Intent intent = checkpoint.intent();
            List<SpoolState.Buffer> buffers = checkpoint.staged().buffers();
            return new DeliveryLag(
                    buffers.stream()
                            .mapToLong(SpoolState.Buffer::oldestMillis)
                            .reduce(
                                    Math.min(unread, intent == null ? Long.MAX_VALUE : intent.oldestMillis()),
                                    Math::min),
                    checkpoint.expiredRecords(),
                    buffers.stream().map(SpoolState.Buffer::name).toList());
        });
    }

    /** Whether a delivery has records left to deliver, by {@link #standingOf}. Staged ones outlast the feed's log. It may block. */
    public boolean hasRecordsWaiting(String feedKey, UUID delivery, @Nullable Source feed) {
        try {
            return standingOf(feedKey, delivery, feed)
                    .filter(standing -> standing.oldestMillis() != Long.MAX_VALUE)
                    .isPresent();
        } catch (NoSuchLogException beingMadeOrDeleted) {
            return hasRecordsWaiting(feedKey, delivery, null);
        }
    }

    /** Returns a time before which every delivery has taken all records of a feed of one shard. */
    public long passedBy(String feedKey) {
        return values.all(feedKey).mapToLong(Checkpoint::passedMillis).min().orElse(0);
    }

    /** Frees the space of what a delivery has staged and no longer needs. It may block. */
    public void trimStage(String feedKey, UUID delivery) {
        long horizon = store.clock().millis() - STAGE_RETENTION.toMillis();
        values.get(feedKey + delivery)
                .map(Checkpoint::stage)
                .ifPresent(staged -> store.logs()
                        .trim(
                                SpoolState.logOf(delivery),
                                staged.buffers().isEmpty()
                                        ? Math.max(horizon, staged.neededFromMillis())
                                        : staged.neededFromMillis()));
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
