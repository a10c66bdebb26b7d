package dev.millrace.server.declared;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.Retention;
import dev.millrace.streams.catalog.StreamSettings;
import dev.millrace.wire.Caller;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.kinesis.model.CreateStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DecreaseStreamRetentionPeriodRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamSummaryRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamSummaryResponse;
import software.amazon.awssdk.services.kinesis.model.IncreaseStreamRetentionPeriodRequest;
import software.amazon.awssdk.services.kinesis.model.ScalingType;
import software.amazon.awssdk.services.kinesis.model.UpdateMaxRecordSizeRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateShardCountRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamModeRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamRecordDistributionStrategyRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamWarmThroughputRequest;

/**
 * An entry of {@code streams}. It is created and changed at once, however long transitions take.
 *
 * @param retentionHours null if the entry has none
 */
public record DeclaredStream(
        CreateStreamRequest request, @Nullable Integer retentionHours) implements Declared {
    private static final Logger LOG = LoggerFactory.getLogger(DeclaredStream.class);
    private static final String MODE = "/StreamModeDetails/StreamMode";
    private static final String SHARDS = "/ShardCount";
    private static final String WARM = "/WarmThroughputMiBps";
    private static final String DISTRIBUTION = "/RecordDistributionStrategy";
    private static final String RETENTION = "/RetentionPeriodHours";
    private static final String RECORD_SIZE = "/MaxRecordSizeInKiB";
    private static final String DEFAULTS = """
            {"MaxRecordSizeInKiB": %s, "RecordDistributionStrategy": "USER_PARTITION_KEY", "WarmThroughputMiBps": 0}
            """.formatted(StreamSettings.DEFAULT_MAX_RECORD_KIB);

    @Override
    public String title() {
        return "the stream '" + request.streamName() + "'";
    }

    @Override
    public String id() {
        return "stream/" + request.streamName();
    }

    @Override
    public ObjectNode members() {
        ObjectNode members = EntryJson.withDefaults(EntryJson.of(request, request.tags()), DEFAULTS);
        if (request.streamModeDetails() == null) {
            members.putObject("StreamModeDetails")
                    .put("StreamMode", request.shardCount() == null ? "ON_DEMAND" : "PROVISIONED");
        }
        return retentionHours == null ? members : members.put("RetentionPeriodHours", retentionHours);
    }

    @Override
    public Optional<Found> find(ServiceApis apis, Caller caller) {
        SdkPojo lookup = DescribeStreamSummaryRequest.builder()
                .streamName(request.streamName())
                .build();
        return apis.find(caller, lookup, DescribeStreamSummaryResponse.class)
                .map(DescribeStreamSummaryResponse::streamDescriptionSummary)
                .map(stream -> {
                    ObjectNode members = EntryJson.of(stream, KinesisTags.of(stream.streamARN(), apis, caller));
                    EntryJson.rename(members, "OpenShardCount", "ShardCount");
                    members.put(
                            "WarmThroughputMiBps",
                            members.at("/WarmThroughput/TargetMiBps").asInt());
                    return new Found(
                            stream.streamARN(),
                            stream.streamCreationTimestamp().toString(),
                            "",
                            EntryJson.withDefaults(members, DEFAULTS));
                });
    }

    @Override
    public void create(ServiceApis apis, Caller caller) {
        apis.kinesis().createAtOnce(caller, request, requireNonNullElse(retentionHours, Retention.MIN_HOURS));
    }

    /** A shorter retention deletes records, so it comes after all that may be refused. */
    @Override
    public List<SdkPojo> updates(Found found, Changes changes) {
        String arn = found.arn();
        List<SdkPojo> updates = capacityUpdates(found, changes);
        if (changes.take(DISTRIBUTION)) {
            String strategy = changes.wanted(DISTRIBUTION).asText();
            // Only a stream on demand may be AUTO.
            updates.add(
                    strategy.equals("AUTO") ? updates.size() : 0,
                    UpdateStreamRecordDistributionStrategyRequest.builder()
                            .streamARN(arn)
                            .recordDistributionStrategy(strategy)
                            .build());
        }
        if (changes.take(RECORD_SIZE)) {
            updates.add(UpdateMaxRecordSizeRequest.builder()
                    .streamARN(arn)
                    .maxRecordSizeInKiB(changes.wanted(RECORD_SIZE).asInt())
                    .build());
        }
        updates.addAll(KinesisTags.updates(arn, changes));
        if (retentionHours == null) {
            // The default retention is the shortest, and removing the line by mistake must not delete records.
            changes.keep(RETENTION);
        } else if (changes.take(RETENTION)) {
            updates.add(
                    retentionHours > found.members().at(RETENTION).asInt()
                            ? IncreaseStreamRetentionPeriodRequest.builder()
                                    .streamARN(arn)
                                    .retentionPeriodHours(retentionHours)
                                    .build()
                            : DecreaseStreamRetentionPeriodRequest.builder()
                                    .streamARN(arn)
                                    .retentionPeriodHours(retentionHours)
                                    .build());
        }
        return updates;
    }

    @Override
    public void update(ServiceApis apis, Caller caller, SdkPojo update, Changes changes) {
        apis.kinesis().finishTransition(caller, request.streamName());
        apis.call(caller, update);
        if (update instanceof DecreaseStreamRetentionPeriodRequest) {
            LOG.warn(
                    "The file has shortened the retention of {} from {} to {} hours, so its older records are deleted",
                    title(),
                    changes.actual(RETENTION),
                    retentionHours);
        }
        apis.kinesis().finishTransition(caller, request.streamName());
    }

    private List<SdkPojo> capacityUpdates(Found found, Changes changes) {
        List<SdkPojo> updates = new ArrayList<>();
        String mode = changes.merged().at(MODE).asText();
        if (changes.take(MODE)) {
            updates.add(UpdateStreamModeRequest.builder()
                    .streamARN(found.arn())
                    .streamModeDetails(details -> details.streamMode(mode))
                    .build());
        }
        int warm = changes.wanted(WARM).asInt();
        // Leaving the on-demand mode ends the warm throughput by itself.
        if (changes.take(WARM) && (warm > 0 || mode.equals("ON_DEMAND"))) {
            updates.add(UpdateStreamWarmThroughputRequest.builder()
                    .streamARN(found.arn())
                    .warmThroughputMiBps(warm)
                    .build());
        }
        if (request.shardCount() == null) {
            changes.keep(SHARDS);
        } else if (changes.take(SHARDS)) {
            int target = request.shardCount();
            int count = found.members().at(SHARDS).asInt();
            while (count != target) {
                // One call may at most double or halve the count. A target that is out of range is sent unchanged, so
                // that the service refuses it.
                count = target < 1 || target > DataStream.MAX_OPEN_SHARDS
                        ? target
                        : Math.max((count + 1) / 2, Math.min(target, Math.max(1, 2 * count)));
                updates.add(UpdateShardCountRequest.builder()
                        .streamARN(found.arn())
                        .scalingType(ScalingType.UNIFORM_SCALING)
                        .targetShardCount(count)
                        .build());
            }
        }
        return updates;
    }
}
