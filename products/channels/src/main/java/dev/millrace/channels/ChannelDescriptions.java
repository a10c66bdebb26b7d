package dev.millrace.channels;

import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.Destination;
import java.time.Instant;
import software.amazon.awssdk.services.kinesis.model.ChannelDescription;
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
        Destination destination = definition.destination();
        ChannelDescription.Builder description = ChannelDescription.builder()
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
                .loggingConfiguration(
                        configuration -> configuration.cloudWatchLogs(logs -> logs.enabled(logging.enabled())
                                .logGroupName(logging.group())
                                .logStreamName(logging.stream())));
        if (destination.objects() != null) {
            description.s3DestinationConfiguration(describe(channel, destination.objects()));
        }
        if (destination.table() != null) {
            description.s3TablesDestinationConfiguration(describe(channel, destination.table()));
        }
        if (destination.kmsKeyId() != null) {
            description.encryptionConfiguration(key -> key.encryptionType("KMS").keyId(destination.kmsKeyId()));
        }
        return description.build();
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

    private static S3DestinationDescription describe(Channel channel, Destination.ObjectTarget target) {
        return S3DestinationDescription.builder()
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

    private static S3TablesDestinationDescription describe(Channel channel, Destination.TableTarget target) {
        return S3TablesDestinationDescription.builder()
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
