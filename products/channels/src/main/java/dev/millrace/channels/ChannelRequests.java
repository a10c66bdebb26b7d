package dev.millrace.channels;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.ChannelArn;
import dev.millrace.channels.model.Destination;
import dev.millrace.channels.sinks.KeyTemplate;
import dev.millrace.iceberg.catalog.TableName;
import dev.millrace.iceberg.catalog.Warehouse;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ChannelDestinationType;
import software.amazon.awssdk.services.kinesis.model.CloudWatchLogs;
import software.amazon.awssdk.services.kinesis.model.CloudWatchLogsUpdateInput;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.DeadLetterQueueS3Configuration;
import software.amazon.awssdk.services.kinesis.model.RecordConfiguration;
import software.amazon.awssdk.services.kinesis.model.RecordFormatType;
import software.amazon.awssdk.services.kinesis.model.S3DestinationConfiguration;
import software.amazon.awssdk.services.kinesis.model.S3DestinationUpdateInput;
import software.amazon.awssdk.services.kinesis.model.S3StorageClass;
import software.amazon.awssdk.services.kinesis.model.S3StorageConfiguration;
import software.amazon.awssdk.services.kinesis.model.S3TablesConfiguration;
import software.amazon.awssdk.services.kinesis.model.S3TablesDestinationConfiguration;
import software.amazon.awssdk.services.kinesis.model.S3TablesDestinationUpdateInput;
import software.amazon.awssdk.services.kinesis.model.UpdateChannelRequest;

/** Validates CreateChannel and UpdateChannel requests, and fills in defaults. Checks of the stream are in {@link ChannelCreation}. */
final class ChannelRequests {
    private static final int MIN_FRESHNESS_SECONDS = 300;
    private static final int MAX_FRESHNESS_SECONDS = 900;

    private static final Pattern KEY =
            Pattern.compile("(arn:aws[-a-z]*:kms:[-a-z0-9]+:\\d{12}:)?(alias/[\\w/-]+|(key/)?[0-9a-zA-Z-]+)");

    private ChannelRequests() {}

    static StreamArn streamOf(Caller caller, CreateChannelRequest request) {
        if (request.streamConfigurationList().size() != 1) {
            throw AwsException.validation("StreamConfigurationList should contain exactly 1 stream.");
        }
        String arn = request.streamConfigurationList().get(0).streamARN();
        requireLocal("StreamARN", arn, caller.scope());
        return StreamArn.of(caller, null, arn);
    }

    static Destination destinationOf(ChannelArn arn, CreateChannelRequest request) {
        S3DestinationConfiguration objects = request.s3DestinationConfiguration();
        S3TablesDestinationConfiguration tables = request.s3TablesDestinationConfiguration();
        if ((objects == null) == (tables == null)) {
            throw AwsException.validation(
                    "Exactly one of S3DestinationConfiguration and S3TablesDestinationConfiguration must be provided.");
        }
        RecordConfiguration records = request.streamConfigurationList().get(0).recordConfiguration();
        checkFormat(records, objects != null, arn.scope());
        String prefix = "kinesis-channel/errors/" + request.channelName() + "/" + arn.id() + "/";
        if (objects == null) {
            return new Destination(
                    null,
                    tableOf(tables, arn.scope()),
                    deadLettersOf(tables.deadLetterQueueS3Configuration(), prefix),
                    keyOf(request));
        }
        S3StorageConfiguration storage = objects.storageConfiguration();
        Destination.Bucket bucket = new Destination.Bucket(storage.bucketARN(), storage.expectedBucketOwner());
        DeadLetterQueueS3Configuration deadLetters = objects.deadLetterQueueS3Configuration();
        return new Destination(
                new Destination.ObjectTarget(
                        bucket,
                        requireNonNullElse(storage.outputKeyTemplate(), KeyTemplate.DEFAULT),
                        requireNonNullElse(storage.storageClass(), S3StorageClass.STANDARD),
                        storage.compressionType()),
                null,
                deadLetters == null
                        ? new Destination.DeadLetterTarget(bucket, prefix)
                        : deadLettersOf(deadLetters, prefix),
                keyOf(request));
    }

    static Channel.Options optionsOf(ChannelArn arn, CreateChannelRequest request) {
        Integer freshness = request.s3DestinationConfiguration() != null
                ? request.s3DestinationConfiguration().dataFreshnessInSeconds()
                : request.s3TablesDestinationConfiguration().dataFreshnessInSeconds();
        CloudWatchLogs logs = request.loggingConfiguration() == null
                ? CloudWatchLogs.builder().enabled(false).build()
                : request.loggingConfiguration().cloudWatchLogs();
        return new Channel.Options(
                freshness(requireNonNullElse(freshness, MIN_FRESHNESS_SECONDS)),
                logging(arn, request.channelName(), logs.enabled(), logs.logGroupName(), logs.logStreamName()));
    }

    static Channel.Options updated(Channel channel, UpdateChannelRequest request) {
        ChannelDestinationType type = channel.definition().destination().type();
        S3DestinationUpdateInput objects = request.s3DestinationConfiguration();
        S3TablesDestinationUpdateInput tables = request.s3TablesDestinationConfiguration();
        if (type == ChannelDestinationType.S3 ? tables != null : objects != null) {
            throw AwsException.validation("The channel's destination type is " + type + ", and cannot be changed.");
        }
        if (objects == null && tables == null && request.loggingConfiguration() == null) {
            throw AwsException.validation("A destination configuration or LoggingConfiguration must be provided.");
        }
        int freshness = objects != null
                ? objects.dataFreshnessInSeconds()
                : tables != null
                        ? tables.dataFreshnessInSeconds()
                        : channel.options().freshnessSeconds();
        Channel.Logging logging = channel.options().logging();
        if (request.loggingConfiguration() != null) {
            CloudWatchLogsUpdateInput logs = request.loggingConfiguration().cloudWatchLogs();
            String name = channel.definition().name();
            logging = logging(channel.arn(), name, logs.enabled(), logs.logGroupName(), logs.logStreamName());
        }
        return new Channel.Options(freshness(freshness), logging);
    }

    private static void checkFormat(RecordConfiguration records, boolean toObjects, Scope scope) {
        RecordFormatType format = records.recordFormatType();
        if (toObjects
                ? format == RecordFormatType.GSR_JSON
                : (format != RecordFormatType.JSON && format != RecordFormatType.GSR_JSON)) {
            throw AwsException.validation("RecordFormatType " + format + " is not supported for an "
                    + (toObjects ? "S3" : "S3 Tables") + " destination.");
        }
        if (records.gsrSchemaARN() != null) {
            requireLocal("GSRSchemaARN", records.gsrSchemaARN(), scope);
        } else if (!toObjects) {
            throw AwsException.validation("GSRSchemaARN is required for an S3 Tables destination.");
        }
    }

    private static Destination.TableTarget tableOf(S3TablesDestinationConfiguration tables, Scope scope) {
        if (tables.s3TablesConfigurationList().size() != 1) {
            throw AwsException.validation("S3TablesConfigurationList should contain exactly 1 table configuration.");
        }
        S3TablesConfiguration table = tables.s3TablesConfigurationList().get(0);
        if (table.partitionSpec() == null) {
            throw AwsException.validation("PartitionSpec is required.");
        }
        if (table.partitionSpec().partitionFields().size() != 1) {
            throw AwsException.validation("PartitionSpec should contain exactly 1 partition field.");
        }
        requireLocal("TableBucketARN", table.tableBucketARN(), scope);
        return new Destination.TableTarget(
                new TableName(Warehouse.parse(table.tableBucketARN()), table.namespace(), table.tableName()),
                table.compressionType(),
                table.partitionSpec().partitionFields().get(0).sourceName());
    }

    private static Destination.DeadLetterTarget deadLettersOf(
            DeadLetterQueueS3Configuration given, String defaultPrefix) {
        return new Destination.DeadLetterTarget(
                new Destination.Bucket(given.bucketARN(), given.expectedBucketOwner()),
                requireNonNullElse(given.errorOutputPrefix(), defaultPrefix));
    }

    private static @Nullable String keyOf(CreateChannelRequest request) {
        if (request.encryptionConfiguration() == null) {
            return null;
        }
        String key = request.encryptionConfiguration().keyId();
        if (key != null && !KEY.matcher(key).matches()) {
            throw AwsException.validation("KeyId must be the id, the ARN or an alias of a KMS key.");
        }
        if (key != null && key.endsWith("alias/aws/kinesis")) {
            throw AwsException.validation("The AWS managed key aws/kinesis cannot be used for a channel.");
        }
        return key;
    }

    private static int freshness(int seconds) {
        if (seconds < MIN_FRESHNESS_SECONDS || seconds > MAX_FRESHNESS_SECONDS) {
            throw AwsException.validation("DataFreshnessInSeconds must be between 300 and 900.");
        }
        return seconds;
    }

    private static Channel.Logging logging(
            ChannelArn arn, String name, boolean enabled, @Nullable String group, @Nullable String stream) {
        return new Channel.Logging(
                enabled,
                enabled && group == null ? "/aws/kinesis/" + name + "/" + arn.id() : group,
                enabled && stream == null ? "DestinationDelivery" : stream);
    }

    private static void requireLocal(String member, String arn, Scope scope) {
        try {
            if (!Arn.parse(arn).scope().equals(scope)) {
                throw AwsException.validation(member + " must be in the same account and region as the channel: "
                        + scope.account() + ", " + scope.region() + ".");
            }
        } catch (IllegalArgumentException e) {
            throw AwsException.validation(member + " is invalid. " + e.getMessage() + ".");
        }
    }
}
