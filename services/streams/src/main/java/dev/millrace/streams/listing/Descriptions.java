package dev.millrace.streams.listing;

import dev.millrace.streams.capacity.Advantage;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.StreamSettings;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.naming.Account;
import dev.millrace.streams.naming.Page;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.Tokens;
import dev.millrace.streams.sharding.ShardIds;
import dev.millrace.streams.sharding.StreamShard;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamResponse;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamSummaryRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamSummaryResponse;
import software.amazon.awssdk.services.kinesis.model.EncryptionType;
import software.amazon.awssdk.services.kinesis.model.EnhancedMetrics;
import software.amazon.awssdk.services.kinesis.model.ListStreamsRequest;
import software.amazon.awssdk.services.kinesis.model.ListStreamsResponse;
import software.amazon.awssdk.services.kinesis.model.StreamDescription;
import software.amazon.awssdk.services.kinesis.model.StreamDescriptionSummary;
import software.amazon.awssdk.services.kinesis.model.StreamModeDetails;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;
import software.amazon.awssdk.services.kinesis.model.StreamSummary;
import software.amazon.awssdk.services.kinesis.model.WarmThroughputObject;

/** DescribeStream, DescribeStreamSummary and ListStreams. */
public final class Descriptions {
    private static final int MAX_PAGE = 100;

    private final Catalog catalog;
    private final Dependents dependents;
    private final Tokens tokens;

    private final Advantage advantage;
    private final InstantSource clock;

    public Descriptions(
            Catalog catalog, Dependents dependents, Tokens tokens, Advantage advantage, InstantSource clock) {
        this.advantage = advantage;
        this.clock = clock;
        this.catalog = catalog;
        this.dependents = dependents;
        this.tokens = tokens;
    }

    public DescribeStreamResponse describe(StreamArn arn, DescribeStreamRequest request) {
        DataStream stream = catalog.require(arn);
        String after = ShardIds.normalize(Objects.requireNonNullElse(request.exclusiveStartShardId(), ""));
        Page<StreamShard> page = Page.of(
                stream.shards().withoutExpired(stream.horizon(clock.millis())).all().stream()
                        .filter(shard -> stream.status() != StreamStatus.CREATING
                                && shard.id().compareTo(after) > 0),
                Page.size(request.limit(), MAX_PAGE));
        return DescribeStreamResponse.builder()
                .streamDescription(StreamDescription.builder()
                        .streamName(arn.name())
                        .streamARN(arn.toString())
                        .streamStatus(stream.status())
                        .streamModeDetails(modeOf(stream))
                        .shards(page.map(StreamShard::describe))
                        .hasMoreShards(page.hasMore())
                        .retentionPeriodHours(stream.settings().retention().hours())
                        .streamCreationTimestamp(Instant.ofEpochMilli(stream.createdMillis()))
                        .enhancedMonitoring(monitoringOf(stream))
                        .encryptionType(encryptionTypeOf(stream))
                        .keyId(keyIdOf(stream))
                        .build())
                .build();
    }

    // StreamId is never returned: an SDK that is given one back discards its custom endpoint and calls AWS.
    public DescribeStreamSummaryResponse summarize(StreamArn arn, DescribeStreamSummaryRequest request) {
        DataStream stream = catalog.require(arn);
        return DescribeStreamSummaryResponse.builder()
                .streamDescriptionSummary(StreamDescriptionSummary.builder()
                        .streamName(arn.name())
                        .streamARN(arn.toString())
                        .streamStatus(stream.status())
                        .streamModeDetails(modeOf(stream))
                        .retentionPeriodHours(stream.settings().retention().hours())
                        .streamCreationTimestamp(Instant.ofEpochMilli(stream.createdMillis()))
                        .enhancedMonitoring(monitoringOf(stream))
                        .encryptionType(encryptionTypeOf(stream))
                        .keyId(keyIdOf(stream))
                        .openShardCount(
                                stream.status() == StreamStatus.CREATING
                                        ? 0
                                        : stream.shards().open().size())
                        .channelCount(dependents.channelCount(stream))
                        .consumerCount(stream.consumers().all().size())
                        .warmThroughput(warmThroughputOf(stream))
                        .recordDistributionStrategy(
                                stream.settings().onDemand() ? stream.settings().distribution() : null)
                        .maxRecordSizeInKiB(stream.settings().maxRecordKib())
                        .build())
                .build();
    }

    public ListStreamsResponse list(Account account, ListStreamsRequest request) {
        int size = Page.size(request.limit(), MAX_PAGE);
        Page<DataStream> page =
                Page.of(catalog.list(account.scope(), startAfter(account, request), size + 1).stream(), size);
        return ListStreamsResponse.builder()
                .streamNames(page.map(stream -> stream.arn().name()))
                .streamSummaries(page.map(Descriptions::listed))
                .hasMoreStreams(page.hasMore())
                .nextToken(
                        page.hasMore()
                                ? tokens.sign(
                                        Tokens.Kind.STREAM_PAGE, page.last().arn()::writeTo)
                                : null)
                .build();
    }

    // Paginators repeat the first request's members beside the token, so the token wins.
    private String startAfter(Account account, ListStreamsRequest request) {
        if (request.nextToken() == null) {
            return Objects.requireNonNullElse(request.exclusiveStartStreamName(), "");
        }
        StreamArn last = tokens.openPage(Tokens.Kind.STREAM_PAGE, request.nextToken(), StreamArn::readFrom);
        if (!last.scope().equals(account.scope())) {
            throw Tokens.invalidPage();
        }
        return last.name();
    }

    private static StreamSummary listed(DataStream stream) {
        return StreamSummary.builder()
                .streamName(stream.arn().name())
                .streamARN(stream.arn().toString())
                .streamStatus(stream.status())
                .streamModeDetails(modeOf(stream))
                .streamCreationTimestamp(Instant.ofEpochMilli(stream.createdMillis()))
                .build();
    }

    private static StreamModeDetails modeOf(DataStream stream) {
        return StreamModeDetails.builder().streamMode(stream.settings().mode()).build();
    }

    private static EncryptionType encryptionTypeOf(DataStream stream) {
        return stream.settings().encryption() == null ? EncryptionType.NONE : EncryptionType.KMS;
    }

    private static @Nullable String keyIdOf(DataStream stream) {
        StreamSettings.Encryption encryption = stream.settings().encryption();
        return encryption == null ? null : encryption.keyId();
    }

    private static EnhancedMetrics monitoringOf(DataStream stream) {
        return EnhancedMetrics.builder()
                .shardLevelMetricsWithStrings(stream.settings().shardMetrics())
                .build();
    }

    private @Nullable WarmThroughputObject warmThroughputOf(DataStream stream) {
        return stream.settings().onDemand() && advantage.isEnabled(stream.arn().scope())
                ? WarmThroughputObject.builder()
                        .targetMiBps(stream.settings().warmMibps())
                        .currentMiBps(stream.shards().open().size())
                        .build()
                : null;
    }
}
