package dev.millrace.channels;

import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.Destination;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ChannelDescription;
import software.amazon.awssdk.services.kinesis.model.ChannelEncryptionConfiguration;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;
import software.amazon.awssdk.services.kinesis.model.ChannelStreamDescription;
import software.amazon.awssdk.services.kinesis.model.ChannelStreamIdentifier;
import software.amazon.awssdk.services.kinesis.model.ChannelSummary;
import software.amazon.awssdk.services.kinesis.model.DeadLetterQueueS3Configuration;
import software.amazon.awssdk.services.kinesis.model.PartitionField;
import software.amazon.awssdk.services.kinesis.model.S3DestinationDescription;
import software.amazon.awssdk.services.kinesis.model.S3TablesConfiguration;
import software.amazon.awssdk.services.kinesis.model.S3TablesDestinationDescription;

/** Channels as the API describes them. */
final class ChannelDescriptions {
    private ChannelDescriptions() {}

    static ChannelDescription describe(Channel channel, ChannelStatus status) {
        Channel.Definition definition = channel.definition();
        Channel.Input input = definition.input();
        Channel.Logging logging = channel.options().logging();
        String key = definition.destination().kmsKeyId();
        return ChannelDescription.builder()
                .channelName(definition.name())
                .channelARN(channel.arn().toString())
                .channelId(channel.arn().id())
                .channelStatus(status)
                .channelStatusReason(channel.phase().reason())
                .channelCreationTimestamp(Instant.ofEpochMilli(definition.createdMillis()))
                .serviceExecutionRoleARN(definition.roleArn())
                .streamConfigurationList(ChannelStreamDescription.builder()
                        .streamARN(input.source().stream().toString())
                        .streamCreationTimestamp(Instant.ofEpochMilli(input.streamCreatedMillis()))
                        .recordConfiguration(records ->
                                records.recordFormatType(input.format()).gsrSchemaARN(input.schemaArn()))
                        .build())
                .s3DestinationConfiguration(describeObjects(channel))
                .s3TablesDestinationConfiguration(describeTable(channel))
                .encryptionConfiguration(
                        key == null
                                ? null
                                : ChannelEncryptionConfiguration.builder()
                                        .encryptionType("KMS")
                                        .keyId(key)
                                        .build())
                .loggingConfiguration(
                        configuration -> configuration.cloudWatchLogs(logs -> logs.enabled(logging.enabled())
                                .logGroupName(logging.group())
                                .logStreamName(logging.stream())))
                .build();
    }

    static ChannelSummary summarize(Channel channel, ChannelStatus status) {
        Channel.Definition definition = channel.definition();
        return ChannelSummary.builder()
                .channelName(definition.name())
                .channelARN(channel.arn().toString())
                .channelId(channel.arn().id())
                .channelStatus(status)
                .channelStatusReason(channel.phase().reason())
                .channelCreationTimestamp(Instant.ofEpochMilli(definition.createdMillis()))
                .channelDestinationType(definition.destination().type())
                .streams(ChannelStreamIdentifier.builder()
                        .streamARN(channel.source().stream().toString())
                        .streamCreationTimestamp(
                                Instant.ofEpochMilli(definition.input().streamCreatedMillis()))
                        .build())
                .build();
    }

    private static @Nullable S3DestinationDescription describeObjects(Channel channel) {
        Destination.ObjectTarget target = channel.definition().destination().objects();
        return target == null
                ? null
                : S3DestinationDescription.builder()
                        .dataFreshnessInSeconds(channel.options().freshnessSeconds())
                        .deadLetterQueueS3Configuration(describeDeadLetters(channel))
                        .storageConfiguration(
                                storage -> storage.bucketARN(target.bucket().arn())
                                        .expectedBucketOwner(target.bucket().owner())
                                        .outputKeyTemplate(target.keyTemplate())
                                        .storageClass(target.storageClass())
                                        .compressionType(target.compression()))
                        .build();
    }

    private static @Nullable S3TablesDestinationDescription describeTable(Channel channel) {
        Destination.TableTarget target = channel.definition().destination().table();
        return target == null
                ? null
                : S3TablesDestinationDescription.builder()
                        .dataFreshnessInSeconds(channel.options().freshnessSeconds())
                        .deadLetterQueueS3Configuration(describeDeadLetters(channel))
                        .s3TablesConfigurationList(S3TablesConfiguration.builder()
                                .tableBucketARN(target.name().warehouse().toString())
                                .namespace(target.name().namespace())
                                .tableName(target.name().table())
                                .compressionType(target.compression())
                                .partitionSpec(spec -> spec.partitionFields(PartitionField.builder()
                                        .transform("TIME_HOUR")
                                        .sourceName(target.partitionColumn())
                                        .build()))
                                .build())
                        .build();
    }

    private static DeadLetterQueueS3Configuration describeDeadLetters(Channel channel) {
        Destination.DeadLetterTarget target = channel.definition().destination().deadLetters();
        return DeadLetterQueueS3Configuration.builder()
                .bucketARN(target.bucket().arn())
                .expectedBucketOwner(target.bucket().owner())
                .errorOutputPrefix(target.prefix())
                .build();
    }
}
