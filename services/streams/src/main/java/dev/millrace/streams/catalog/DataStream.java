package dev.millrace.streams.catalog;

import dev.millrace.store.LogId;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.Reshard;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.AwsException;
import java.time.Instant;
import java.util.Optional;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/**
 * All that is known of a stream, besides its records and {@link Attachments}. This is a stored format.
 *
 * @param log tells this stream from an earlier or later one of the same name
 */
public record DataStream(
        StreamArn arn,
        LogId log,
        long createdMillis,
        Transition transition,
        StreamSettings settings,
        ShardMap shards,
        Consumers consumers,
        History history) {

    /** These two limits keep a description, which is one value in State, within State's size limit. */
    public static final int MAX_OPEN_SHARDS = 20_000;

    public static final int MAX_LISTED_SHARDS = 45_000;

    public StreamStatus status() {
        return transition.status();
    }

    /** Names the stream's background work, which one node does at a time. */
    public String job() {
        return log.toString();
    }

    /** Whether records can be written and read. */
    public boolean servesData() {
        return status() == StreamStatus.ACTIVE || status() == StreamStatus.UPDATING;
    }

    public long horizon(long nowMillis) {
        return settings.retention().horizon(nowMillis);
    }

    /** Returns a shard unless it has expired, which it does with the last record that it can hold. */
    public Optional<StreamShard> findShard(String id, long nowMillis) {
        return shards.find(id).filter(shard -> !shard.hadClosedBefore(horizon(nowMillis)));
    }

    public void requireActive() {
        if (status() != StreamStatus.ACTIVE) {
            throw notActive();
        }
    }

    public void requireServing() {
        if (!servesData()) {
            throw notActive();
        }
    }

    public void requireCreatedAt(Instant time) {
        if (time.toEpochMilli() != createdMillis) {
            throw KinesisErrors.notFound("Stream " + arn.inAccount() + " with creation time " + time + " not found.");
        }
    }

    public DataStream with(Transition changed) {
        return new DataStream(arn, log, createdMillis, changed, settings, shards, consumers, history);
    }

    public DataStream with(StreamSettings changed) {
        return new DataStream(arn, log, createdMillis, transition, changed, shards, consumers, history);
    }

    public DataStream with(ShardMap changed) {
        return new DataStream(arn, log, createdMillis, transition, settings, changed, consumers, history);
    }

    public DataStream with(Consumers changed) {
        return new DataStream(arn, log, createdMillis, transition, settings, shards, changed, history);
    }

    public DataStream with(History changed) {
        return new DataStream(arn, log, createdMillis, transition, settings, shards, consumers, changed);
    }

    /** Whether the description has room for the shards that a reshard would add. */
    public boolean hasRoomFor(Reshard reshard) {
        return reshard.target().count() <= MAX_OPEN_SHARDS
                && shards.all().size() + reshard.creates(shards) <= MAX_LISTED_SHARDS;
    }

    /**
     * Asks for a reshard, as part of a {@link Transitions#update}. It changes nothing if the shards already have the
     * target's boundaries.
     */
    public DataStream planning(Reshard reshard) {
        if (reshard.target().equals(shards.boundaries())) {
            return this;
        }
        if (!hasRoomFor(reshard)) {
            throw KinesisErrors.limitExceeded("A stream has at most " + MAX_OPEN_SHARDS + " open shards, and "
                    + MAX_LISTED_SHARDS + " with the closed ones that have not expired.");
        }
        return with(new Transition(StreamStatus.UPDATING, 0, reshard));
    }

    private AwsException notActive() {
        return KinesisErrors.inUse("Stream " + arn.inAccount() + " not ACTIVE, instead in state " + status());
    }
}
