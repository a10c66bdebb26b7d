package dev.millrace.channels;

import dev.millrace.access.Access;
import dev.millrace.access.buckets.BucketLocation;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.access.keys.KeyException;
import dev.millrace.access.keys.KeyName;
import dev.millrace.base.Arn;
import dev.millrace.base.Futures;
import dev.millrace.base.Scope;
import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.ChannelArn;
import dev.millrace.channels.model.Channels;
import dev.millrace.channels.model.Destination;
import dev.millrace.channels.model.PinnedSchema;
import dev.millrace.channels.sinks.DeadLetterQueue;
import dev.millrace.channels.sinks.KeyTemplate;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.glue.registry.SchemaArn;
import dev.millrace.glue.registry.SchemaVersion;
import dev.millrace.glue.registry.Schemas;
import dev.millrace.iceberg.rows.JsonRows;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import dev.millrace.streams.attributes.Tags;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.StreamSettings;
import dev.millrace.streams.catalog.TransitionTime;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import java.time.Instant;
import java.util.SortedMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.glue.model.DataFormat;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.RecordConfiguration;

/** CreateChannel, up to the status CREATING. A call that is refused leaves nothing behind. */
public record ChannelCreation(
        Catalog catalog,
        Channels channels,
        Schemas schemas,
        Buckets buckets,
        Access access,
        EncryptingStore store,
        TransitionTime transitionTime) {
    Channel create(Caller caller, StreamArn streamArn, CreateChannelRequest request) {
        ChannelArn arn = new ChannelArn(streamArn.scope(), UUID.randomUUID().toString());
        Destination destination = ChannelRequests.destinationOf(arn, request);
        Channel.Options options = ChannelRequests.optionsOf(arn, request);
        String role = request.serviceExecutionRoleARN();
        checkRights(caller, streamArn, role, destination.kmsKeyId());
        SortedMap<String, String> tags = Tags.checked(request.tags());
        RecordConfiguration records = request.streamConfigurationList().get(0).recordConfiguration();
        PinnedSchema schema = destination.table() == null ? null : pin(records.gsrSchemaARN(), destination.table());
        catalog.update(streamArn, (stream, transaction) -> {
            if (!new BucketLocation(store.state(), store.cluster(), buckets).claim(transaction)) {
                throw AwsException.validation(
                        "A channel would scatter its files over the nodes' local buckets. Start the nodes with --s3-endpoint.");
            }
            long now = store.clock().millis();
            Channel.Input input = new Channel.Input(
                    StreamReference.of(stream),
                    stream.createdMillis(),
                    records.recordFormatType(),
                    records.gsrSchemaARN());
            Channel channel = new Channel(
                    arn,
                    new Channel.Definition(request.channelName(), now / 1000 * 1000, role, input, destination),
                    options,
                    new Channel.Phase(ChannelStatus.CREATING, transitionTime.dueFrom(now), null),
                    tags);
            checkObjectKeys(channel);
            stream.requireServing();
            if (!stream.settings().onDemand()) {
                throw AwsException.validation("A channel needs an on-demand stream, and stream " + streamArn.inAccount()
                        + " is provisioned.");
            }
            checkKeyOf(stream, role);
            channels.add(channel, stream, schema, transaction);
            return stream;
        });
        return channels.require(arn);
    }

    private void checkRights(Caller creator, StreamArn stream, String role, @Nullable String keyId) {
        access.requirePassRole(creator, role, "kinesis.amazonaws.com");
        access.validateRole(role).ifPresent(problem -> {
            throw AwsException.validation("ServiceExecutionRoleARN cannot be assumed: " + problem + ".");
        });
        // AWS's roles for channels have no permission to read the stream, so the creator's permission is accepted too.
        Permission toRead = Permission.on("kinesis:GetRecords", stream.arn());
        if (!access.allows(access.ofRole(role, stream.scope()).caller(), toRead)) {
            access.require(creator, toRead);
        }
        if (keyId != null && store.keys().isManaged(new KeyName(stream.scope(), keyId))) {
            throw AwsException.validation(
                    "A channel's key must be customer managed, and " + keyId + " is AWS managed.");
        }
    }

    private void checkKeyOf(DataStream stream, String role) {
        StreamSettings.Encryption encryption = stream.settings().encryption();
        if (stream.settings().hasManagedKey()) {
            throw AwsException.validation("Stream " + stream.arn().inAccount()
                    + " is encrypted with the AWS managed key aws/kinesis, which a channel cannot use.");
        }
        if (encryption != null) {
            Scope scope = stream.arn().scope();
            try {
                Futures.await(store.keys().find(new KeyName(scope, encryption.keyId())))
                        .requireUsableBy(access.ofRole(role, scope), "kms:Decrypt");
            } catch (KeyException e) {
                throw AwsException.validation("The channel cannot use the key of its stream. " + e.getMessage());
            }
        }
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
    private void checkObjectKeys(Channel channel) {
        Destination.ObjectTarget objects = channel.definition().destination().objects();
        if (objects != null) {
            KeyTemplate keys = new KeyTemplate(channel.arn(), channel.definition(), objects);
            String key = keys.expand(Instant.EPOCH, channel.arn().uuid());
            checkObjectKey("OutputKeyTemplate", new ObjectId(objects.bucket().name(), key));
        }
        Destination.TableTarget table = channel.definition().destination().table();
        if (table != null) {
            String key = table.partitionColumn() + "_hour=1970-01-01-00/0.parquet";
            checkObjectKey("SourceName", new ObjectId(table.name().warehouse().bucket(), key));
        }
        checkObjectKey("ErrorOutputPrefix", new DeadLetterQueue(buckets, channel).exampleObject());
    }

    private void checkObjectKey(String member, ObjectId example) {
        buckets.validate(example).ifPresent(problem -> {
            throw AwsException.validation(member + " leads to objects such as " + example + ". " + problem + ".");
        });
    }
}
