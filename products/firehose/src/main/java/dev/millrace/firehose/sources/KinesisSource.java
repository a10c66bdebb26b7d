package dev.millrace.firehose.sources;

import static java.util.Objects.requireNonNull;

import dev.millrace.access.Actor;
import dev.millrace.delivery.engine.Engine;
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
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import java.util.Optional;
import java.util.UUID;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;

/** A Kinesis stream, read from its tip on. */
public record KinesisSource(Engine engine, Throttles throttles, StreamActivities activities, boolean limited)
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
            source = engine.catalog().require(arn);
            source.requireServing();
        } catch (AwsException e) {
            throw FirehoseErrors.invalid(e.getMessage());
        }
        return new DeliveryStream.Input(type(), settings, SourceStream.of(source));
    }

    @Override
    public void start(DeliveryStream stream, UUID delivery, Transaction transaction) {
        SourceStream source = requireNonNull(stream.input().stream());
        engine.catalog()
                .find(source.stream(), source.log())
                .ifPresentOrElse(
                        found -> engine.checkpoints()
                                .startAtTip(
                                        source.key(),
                                        new StreamLogSource(engine.store().logs(), found),
                                        delivery,
                                        transaction),
                        () -> engine.checkpoints().startAtBeginning(source.key(), delivery, transaction));
    }

    @Override
    public boolean mayHaveWaiting(DeliveryStream stream, UUID delivery) {
        SourceStream source = requireNonNull(stream.input().stream());
        Source feed = engine.catalog()
                .find(source.stream(), source.log())
                .map(found -> new StreamLogSource(engine.store().logs(), found))
                .orElse(null);
        return engine.checkpoints().hasRecordsWaiting(source.key(), delivery, feed);
    }

    @Override
    public SourceReader tap(DeliveryStream stream, boolean forBackup) {
        Actor role = engine.access()
                .ofRole(stream.input().kinesis().roleArn(), stream.arn().scope());
        return new StreamSourceReader(
                this,
                stream.arn(),
                requireNonNull(stream.input().stream()),
                engine.store().logsReadBy(role),
                forBackup);
    }

    /** Whether the stream no longer serves data, by the latest description. It may block. */
    public boolean isDeleted(SourceStream source) {
        return engine.catalog()
                .findLatest(source.stream())
                .filter(found -> found.log().equals(source.log()) && found.servesData())
                .isEmpty();
    }

    /** Returns the stream that has taken the name of a deleted source, if one has. */
    public Optional<SourceStream> successorOf(SourceStream source) {
        return engine.catalog()
                .find(source.stream())
                .filter(DataStream::servesData)
                .map(SourceStream::of)
                .filter(found -> !found.equals(source));
    }
}
