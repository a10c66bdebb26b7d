package dev.millrace.streams.catalog;

import dev.millrace.store.LogId;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.wire.AwsException;
import java.time.Instant;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/**
 * All that is known of a stream, besides its records. This is a stored format.
 *
 * @param log tells this stream from an earlier or later one of the same name
 */
public record DataStream(
        StreamArn arn, LogId log, long createdMillis, StreamStatus status, StreamSettings settings, ShardMap shards) {

    public DataStream withStatus(StreamStatus changed) {
        return new DataStream(arn, log, createdMillis, changed, settings, shards);
    }

    public DataStream withSettings(StreamSettings changed) {
        return new DataStream(arn, log, createdMillis, status, changed, shards);
    }

    /** Whether records can be written and read. */
    public boolean servesData() {
        return status == StreamStatus.ACTIVE || status == StreamStatus.UPDATING;
    }

    public long horizon(long nowMillis) {
        return settings.retention().horizon(nowMillis);
    }

    public void requireActive() {
        if (status != StreamStatus.ACTIVE) {
            throw notActive();
        }
    }

    public void requireCreatedAt(Instant time) {
        if (time.toEpochMilli() != createdMillis) {
            throw KinesisErrors.notFound("Stream " + arn.inAccount() + " with creation time " + time + " not found.");
        }
    }

    public AwsException notActive() {
        return KinesisErrors.inUse("Stream " + arn.inAccount() + " not ACTIVE, instead in state " + status);
    }
}
