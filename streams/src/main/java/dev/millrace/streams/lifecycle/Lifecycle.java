package dev.millrace.streams.lifecycle;

import dev.millrace.store.LogId;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.Retention;
import dev.millrace.streams.catalog.ShardEpochs;
import dev.millrace.streams.catalog.StreamSettings;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.wire.AwsException;
import java.time.InstantSource;
import java.util.Objects;
import software.amazon.awssdk.services.kinesis.model.CreateStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DeleteStreamRequest;
import software.amazon.awssdk.services.kinesis.model.RecordDistributionStrategy;
import software.amazon.awssdk.services.kinesis.model.StreamMode;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/** CreateStream and DeleteStream. */
public final class Lifecycle {
    private static final int ON_DEMAND_SHARDS = 4;

    /** Keeps a stream's description, which is one value in State, within a few megabytes. */
    private static final int MAX_OPEN_SHARDS = 20_000;

    private final Catalog catalog;
    private final ShardEpochs epochs;
    private final Transitions transitions;
    private final InstantSource clock;

    public Lifecycle(Catalog catalog, ShardEpochs epochs, Transitions transitions, InstantSource clock) {
        this.catalog = catalog;
        this.epochs = epochs;
        this.transitions = transitions;
        this.clock = clock;
    }

    public void create(StreamArn arn, CreateStreamRequest request) {
        refuseUnsupported(arn, request);
        StreamMode mode = modeOf(request);
        int shardCount = shardCountOf(mode, request);
        StreamSettings settings = new StreamSettings(
                mode,
                Retention.DEFAULT,
                Objects.requireNonNullElse(request.maxRecordSizeInKiB(), StreamSettings.DEFAULT_MAX_RECORD_KIB));
        catalog.create(arn, transaction -> {
            long now = clock.millis();
            ShardMap shards = ShardMap.even(shardCount, epochs.take(arn.scope(), 1, now, transaction), now);
            return new DataStream(arn, LogId.random(), now / 1000 * 1000, StreamStatus.CREATING, settings, shards);
        });
        transitions.advance(arn);
    }

    public void delete(StreamArn arn, DeleteStreamRequest request) {
        catalog.update(arn, (stream, transaction) -> {
            stream.requireActive();
            return stream.withStatus(StreamStatus.DELETING);
        });
        transitions.advance(arn);
    }

    private static void refuseUnsupported(StreamArn arn, CreateStreamRequest request) {
        if (request.warmThroughputMiBps() != null) {
            throw AwsException.validation(
                    "Account " + arn.scope().account() + " is not enabled for minimum throughput billing commitment");
        }
        if (request.hasTags() || request.recordDistributionStrategy() == RecordDistributionStrategy.AUTO) {
            throw KinesisErrors.invalidArgument("Millrace supports neither Tags nor the AUTO distribution strategy.");
        }
    }

    private static StreamMode modeOf(CreateStreamRequest request) {
        if (request.streamModeDetails() != null) {
            return request.streamModeDetails().streamMode();
        }
        return request.shardCount() == null ? StreamMode.ON_DEMAND : StreamMode.PROVISIONED;
    }

    private static int shardCountOf(StreamMode mode, CreateStreamRequest request) {
        Integer count = request.shardCount();
        if (mode == StreamMode.ON_DEMAND) {
            if (count != null) {
                throw KinesisErrors.invalidArgument(
                        "ShardCount cannot be set while creating stream in On-Demand StreamMode");
            }
            return ON_DEMAND_SHARDS;
        }
        if (count == null) {
            throw KinesisErrors.invalidArgument(
                    "ShardCount is required while creating stream in Provisioned StreamMode");
        }
        if (count > MAX_OPEN_SHARDS) {
            throw KinesisErrors.limitExceeded("A stream has at most " + MAX_OPEN_SHARDS + " open shards.");
        }
        return count;
    }
}
