package dev.millrace.channels;

import dev.millrace.access.buckets.BucketLocation;
import dev.millrace.base.Arn;
import dev.millrace.base.BadRecordException;
import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.ChannelArn;
import dev.millrace.channels.model.Channels;
import dev.millrace.channels.model.Destination;
import dev.millrace.channels.model.PinnedSchema;
import dev.millrace.channels.sinks.DeadLetterQueue;
import dev.millrace.channels.sinks.KeyTemplate;
import dev.millrace.delivery.kinesis.SourceStream;
import dev.millrace.glue.registry.SchemaArn;
import dev.millrace.glue.registry.SchemaVersion;
import dev.millrace.glue.registry.Schemas;
import dev.millrace.iceberg.rows.JsonRows;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import dev.millrace.streams.attributes.Tags;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.TransitionTime;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import java.time.Instant;
import java.time.InstantSource;
import java.util.SortedMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.glue.model.DataFormat;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.RecordConfiguration;

/** CreateChannel, up to the status CREATING. A call that is refused leaves nothing behind. */
record ChannelCreation(
        Catalog catalog,
        Channels channels,
        Schemas schemas,
        Buckets buckets,
        ChannelRights rights,
        BucketLocation bucketLocation,
        InstantSource clock,
        TransitionTime transitionTime) {
    Channel create(Caller caller, StreamArn streamArn, CreateChannelRequest request) {
        ChannelArn arn = new ChannelArn(streamArn.scope(), UUID.randomUUID().toString());
        Destination destination = ChannelRequests.destinationOf(arn, request);
        Channel.Options options = ChannelRequests.optionsOf(arn, request);
        rights.check(caller, streamArn, request.serviceExecutionRoleARN(), destination.kmsKeyId());
        SortedMap<String, String> tags = Tags.checked(request.tags());
        RecordConfiguration records = request.streamConfigurationList().get(0).recordConfiguration();
        PinnedSchema schema = destination.table() == null ? null : pin(records.gsrSchemaARN(), destination.table());
        catalog.update(streamArn, (stream, transaction) -> {
            if (!bucketLocation.claim(transaction)) {
                throw AwsException.validation(
                        "A channel would scatter its files over the nodes' local buckets. Start the nodes with --s3-endpoint.");
            }
            long now = clock.millis();
            Channel.Input input = new Channel.Input(
                    SourceStream.of(stream),
                    stream.createdMillis(),
                    records.recordFormatType(),
                    records.gsrSchemaARN());
            Channel channel = new Channel(
                    arn,
                    new Channel.Definition(
                            request.channelName(),
                            now / 1000 * 1000,
                            request.serviceExecutionRoleARN(),
                            input,
                            destination),
                    options,
                    new Channel.Phase(ChannelStatus.CREATING, transitionTime.dueFrom(now), null),
                    tags);
            checkKeys(channel);
            stream.requireServing();
            if (!stream.settings().onDemand()) {
                throw AwsException.validation("A channel needs an on-demand stream, and stream " + streamArn.inAccount()
                        + " is provisioned.");
            }
            rights.checkKeyOf(stream, request.serviceExecutionRoleARN());
            channels.add(channel, stream, schema, transaction);
            return stream;
        });
        return channels.require(arn);
    }

    /** Returns null if there is no such schema. As on AWS, the channel is then created, and fails. */
    private @Nullable PinnedSchema pin(String schemaArn, Destination.TableTarget table) {
        SchemaVersion version =
                schemas.latest(SchemaArn.of(Arn.parse(schemaArn))).orElse(null);
        if (version == null) {
            return null;
        }
        try {
            if (version.format() != DataFormat.JSON) {
                throw new IllegalArgumentException("Its data format is " + version.format() + ", not JSON");
            }
            JsonRows.check(version.definition(), table.partitionColumn());
        } catch (IllegalArgumentException e) {
            throw AwsException.validation(
                    "The schema " + schemaArn + " cannot be used for a table. " + e.getMessage() + ".");
        }
        return new PinnedSchema(version.id(), version.definition());
    }

    /** Checks expanded example keys instead of the templates, because a substituted name may be "..". */
    private void checkKeys(Channel channel) {
        Destination.ObjectTarget objects = channel.definition().destination().objects();
        UUID anyBatch = channel.arn().uuid();
        if (objects != null) {
            checkKey(
                    "OutputKeyTemplate",
                    new ObjectId(
                            objects.bucket().name(),
                            new KeyTemplate(channel.arn(), channel.definition(), objects)
                                    .expand(Instant.EPOCH, anyBatch)));
        }
        Destination.TableTarget table = channel.definition().destination().table();
        if (table != null) {
            checkKey(
                    "SourceName",
                    new ObjectId(
                            table.name().warehouse().bucket(),
                            table.partitionColumn() + "_hour=1970-01-01-00/0.parquet"));
        }
        checkKey(
                "ErrorOutputPrefix",
                new DeadLetterQueue(buckets, channel)
                        .objectOf(BadRecordException.Code.MISSING_REQUIRED_FIELD, Instant.EPOCH, anyBatch));
    }

    private void checkKey(String member, ObjectId example) {
        buckets.validate(example).ifPresent(problem -> {
            throw AwsException.validation(member + " leads to objects such as " + example + ". " + problem + ".");
        });
    }
}
