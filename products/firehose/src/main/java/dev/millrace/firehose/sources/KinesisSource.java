package dev.millrace.firehose.sources;

import static java.util.Objects.requireNonNull;

import dev.millrace.access.Access;
import dev.millrace.access.Actor;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.kinesis.SourceStream;
import dev.millrace.delivery.kinesis.StreamLogSource;
import dev.millrace.delivery.source.Source;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.model.SourceSettings;
import dev.millrace.store.Transaction;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import java.util.Optional;
import java.util.UUID;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;

/** A Kinesis stream, read from its tip on. */
public record KinesisSource(
        Catalog catalog,
        EncryptingStore store,
        Access access,
        Checkpoints checkpoints,
        Throttles throttles,
        StreamActivities activities,
        boolean limited)
        implements SourceType {
    @Override
    public DeliveryStreamType type() {
        return DeliveryStreamType.KINESIS_STREAM_AS_SOURCE;
    }

    @Override
    public String name() {
        return "KinesisStream";
    }

    @Override
    public DeliveryStream.Input inputOf(FirehoseArn stream, Settings settings) {
        String sourceArn = settings.as(SourceSettings.Kinesis.class).kinesisStreamArn();
        FirehoseErrors.require(
                !sourceArn.isEmpty(),
                "KinesisStreamSourceConfiguration is required when DeliveryStreamType is KinesisStreamAsSource.");
        DataStream source;
        try {
            StreamArn arn = StreamArn.of(new Caller(stream.scope()), null, sourceArn);
            FirehoseErrors.require(arn.scope().equals(stream.scope()), "The stream " + arn + " is another account's.");
            source = catalog.require(arn);
            source.requireServing();
        } catch (AwsException e) {
            throw FirehoseErrors.invalid(e.getMessage());
        }
        return new DeliveryStream.Input(type(), settings, SourceStream.of(source));
    }

    @Override
    public void start(DeliveryStream stream, UUID delivery, Transaction transaction) {
        SourceStream source = requireNonNull(stream.input().stream());
        catalog.find(source.stream(), source.log())
                .ifPresentOrElse(
                        found -> checkpoints.startAtTip(
                                source.key(), new StreamLogSource(store.logs(), found), delivery, transaction),
                        () -> checkpoints.startAtBeginning(source.key(), delivery, transaction));
    }

    @Override
    public boolean mayHaveWaiting(DeliveryStream stream, UUID delivery) {
        SourceStream source = requireNonNull(stream.input().stream());
        Source feed = catalog.find(source.stream(), source.log())
                .map(found -> new StreamLogSource(store.logs(), found))
                .orElse(null);
        return checkpoints.hasRecordsWaiting(source.key(), delivery, feed);
    }

    @Override
    public SourceReader tap(DeliveryStream stream, boolean forBackup) {
        Actor role =
                access.ofRole(stream.input().kinesis().roleArn(), stream.arn().scope());
        return new StreamSourceReader(
                this, stream.arn(), requireNonNull(stream.input().stream()), store.logsReadBy(role), forBackup);
    }

    /** Whether the stream no longer serves data, by the latest description. It may block. */
    public boolean isDeleted(SourceStream source) {
        return catalog.findLatest(source.stream())
                .filter(found -> found.log().equals(source.log()) && found.servesData())
                .isEmpty();
    }

    /** Returns the stream that has taken the name of a deleted source, if one has. */
    public Optional<SourceStream> successorOf(SourceStream source) {
        return catalog.find(source.stream())
                .filter(DataStream::servesData)
                .map(SourceStream::of)
                .filter(found -> !found.equals(source));
    }
}
