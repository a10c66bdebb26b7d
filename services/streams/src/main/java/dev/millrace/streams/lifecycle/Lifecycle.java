package dev.millrace.streams.lifecycle;

import dev.millrace.base.Scope;
import dev.millrace.store.LogId;
import dev.millrace.store.Transaction;
import dev.millrace.streams.attributes.Tags;
import dev.millrace.streams.capacity.CapacityModes;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.Consumers;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.History;
import dev.millrace.streams.catalog.Retention;
import dev.millrace.streams.catalog.ShardEpochs;
import dev.millrace.streams.catalog.StreamSettings;
import dev.millrace.streams.catalog.Transition;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.dependents.RetentionHolds;
import dev.millrace.streams.limits.Quotas;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.ShardMap;
import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import software.amazon.awssdk.services.kinesis.model.CreateStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DeleteStreamRequest;
import software.amazon.awssdk.services.kinesis.model.RecordDistributionStrategy;
import software.amazon.awssdk.services.kinesis.model.StreamMode;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/** CreateStream and DeleteStream. */
public final class Lifecycle {
    private final Catalog catalog;
    private final Dependents dependents;
    private final RetentionHolds holds;
    private final ShardEpochs epochs;
    private final Transitions transitions;
    private final Quotas quotas;
    private final CapacityModes modes;
    private final Tags tags;
    private final InstantSource clock;

    public Lifecycle(
            Catalog catalog,
            Dependents dependents,
            RetentionHolds holds,
            ShardEpochs epochs,
            Transitions transitions,
            Quotas quotas,
            CapacityModes modes,
            Tags tags,
            InstantSource clock) {
        this.catalog = catalog;
        this.dependents = dependents;
        this.holds = holds;
        this.epochs = epochs;
        this.transitions = transitions;
        this.quotas = quotas;
        this.modes = modes;
        this.tags = tags;
        this.clock = clock;
    }

    public void create(StreamArn arn, CreateStreamRequest request) {
        create(arn, request, settingsOf(arn, request), transitions.dueMillis());
    }

    /** Makes a stream that has its retention from the start, and is ACTIVE however long transitions take. */
    public void createAtOnce(StreamArn arn, CreateStreamRequest request, int retentionHours) {
        create(arn, request, settingsOf(arn, request).withRetention(new Retention(retentionHours, 0)), 0);
    }

    private void create(StreamArn arn, CreateStreamRequest request, StreamSettings settings, long dueMillis) {
        int shardCount = shardCountOf(settings, request);
        catalog.create(arn, transaction -> {
            long now = clock.millis();
            admit(arn.scope(), settings, shardCount, transaction);
            DataStream stream = new DataStream(
                    arn,
                    LogId.random(),
                    now / 1000 * 1000,
                    new Transition(StreamStatus.CREATING, dueMillis, null),
                    settings,
                    ShardMap.even(shardCount, epochs.take(arn.scope(), now, transaction), now),
                    Consumers.NONE,
                    History.NONE);
            tags.attach(stream, arn, request.tags(), transaction);
            return stream;
        });
        transitions.advance(arn);
    }

    public void delete(StreamArn arn, DeleteStreamRequest request) {
        DataStream deleted = catalog.update(arn, (stream, transaction) -> {
            stream.requireActive();
            dependents.requireNone(stream, "be deleted", transaction);
            if (!stream.consumers().all().isEmpty() && !Boolean.TRUE.equals(request.enforceConsumerDeletion())) {
                throw KinesisErrors.inUse("DeleteStream can’t delete "
                        + arn.scope().account() + ":" + arn.name()
                        + " because there are consumers associated with this data stream. To delete " + arn.name()
                        + " anyway, set the EnforceConsumerDeletion parameter to true to force the deletion of all the"
                        + " consumers that are associated with it.");
            }
            return stream.with(new Transition(StreamStatus.DELETING, transitions.dueMillis(), null));
        });
        transitions.advance(arn);
        if (catalog.find(arn, deleted.log()).isPresent()) {
            holds.requestRelease(deleted);
            transitions.advance(arn);
        }
    }

    private void admit(Scope scope, StreamSettings settings, int shardCount, Transaction transaction) {
        quotas.admitNewStream(scope, transaction);
        if (settings.onDemand()) {
            quotas.admitOnDemandStream(scope, transaction);
        } else {
            quotas.admitProvisionedShards(scope, shardCount, transaction);
        }
        if (shardCount > DataStream.MAX_OPEN_SHARDS) {
            throw KinesisErrors.limitExceeded("A stream has at most " + DataStream.MAX_OPEN_SHARDS + " open shards.");
        }
    }

    private StreamSettings settingsOf(StreamArn arn, CreateStreamRequest request) {
        StreamMode implied = request.shardCount() == null ? StreamMode.ON_DEMAND : StreamMode.PROVISIONED;
        StreamMode mode = request.streamModeDetails() == null
                ? implied
                : request.streamModeDetails().streamMode();
        Integer warm = request.warmThroughputMiBps();
        if (warm != null) {
            modes.checkWarm(arn.scope(), mode, warm);
        }
        StreamSettings settings = new StreamSettings(
                mode,
                Retention.DEFAULT,
                Objects.requireNonNullElse(request.maxRecordSizeInKiB(), StreamSettings.DEFAULT_MAX_RECORD_KIB),
                RecordDistributionStrategy.USER_PARTITION_KEY,
                Objects.requireNonNullElse(warm, 0),
                List.of(),
                null);
        RecordDistributionStrategy distribution = request.recordDistributionStrategy();
        return distribution == null ? settings : settings.withDistribution(distribution);
    }

    private static int shardCountOf(StreamSettings settings, CreateStreamRequest request) {
        Integer count = request.shardCount();
        if (settings.onDemand()) {
            if (count != null) {
                throw KinesisErrors.invalidArgument(
                        "ShardCount cannot be set while creating stream in On-Demand StreamMode");
            }
            return Math.max(CapacityModes.MIN_ON_DEMAND_SHARDS, settings.warmMibps());
        }
        if (count == null) {
            throw KinesisErrors.invalidArgument(
                    "ShardCount is required while creating stream in Provisioned StreamMode");
        }
        return count;
    }
}
