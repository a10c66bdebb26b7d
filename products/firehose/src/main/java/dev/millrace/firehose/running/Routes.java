package dev.millrace.firehose.running;

import dev.millrace.access.buckets.BucketLocation;
import dev.millrace.base.Reason;
import dev.millrace.delivery.engine.Buffering;
import dev.millrace.delivery.engine.Route;
import dev.millrace.firehose.destination.Destination;
import dev.millrace.firehose.destination.DestinationType;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.InlineSecrets;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.output.Bucket;
import dev.millrace.firehose.processing.Pipeline;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.firehose.s3.S3Type;
import dev.millrace.iceberg.tables.Lake;
import dev.millrace.store.Cluster;
import dev.millrace.store.Transaction;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** Turns a Firehose stream's settings into the routes of its deliveries, and so finds what is wrong with them. */
public record Routes(
        List<DestinationType> types,
        S3Type s3,
        Pipeline.Tools tools,
        Lake lake,
        Cluster cluster,
        InlineSecrets secrets) {
    /** Throws AWS's error for a type that is not served. */
    public DestinationType typeNamed(String name) {
        return types.stream()
                .filter(type -> type.name().equals(name))
                .findAny()
                .orElseThrow(
                        () -> FirehoseErrors.invalid("The destination " + name + " is not supported by Millrace."));
    }

    /** Ties a new stream to this node's buckets, or throws AWS's error. */
    public void claimBuckets(Transaction creation) {
        FirehoseErrors.require(
                new BucketLocation(lake.state(), cluster, lake.buckets()).claim(creation),
                "The stream would scatter its objects over the nodes' local buckets. Start the nodes with --s3-endpoint.");
    }

    /** Throws AWS's error unless the stream could deliver. It may block. */
    public void verify(DeliveryStream stream) {
        Configuration configuration = stream.destination();
        Processors processors = Processors.of(configuration);
        Destination destination = typeNamed(configuration.type()).open(stream, processors);
        Stream.concat(
                        configuration.common().s3Configuration().stream(),
                        configuration.common().s3BackupConfiguration().stream())
                .forEach(settings -> {
                    Bucket bucket = new Bucket(lake, settings, stream.arn(), configuration.version());
                    S3Type.requireUnpartitioned(bucket);
                    bucket.verify(bucket.compression().extension());
                });
        try {
            destination.verify();
            processors.lambda().ifPresent(lambda -> tools.functions().require(lambda.function()));
        } catch (IllegalArgumentException e) {
            throw FirehoseErrors.invalid(e.getMessage() + ".");
        }
        processors.query().ifPresent(this::verifyQuery);
    }

    Route mainOf(DeliveryStream stream) {
        Configuration configuration = stream.destination();
        Processors processors = Processors.of(configuration);
        DestinationType type = typeNamed(configuration.type());
        Destination destination = InlineSecrets.hasWrapped(stream)
                ? new UnwrappingDestination(
                        type.open(InlineSecrets.withoutWrapped(stream), processors),
                        () -> type.open(secrets.unwrap(stream), processors))
                : type.open(stream, processors);
        Buffering buffering = tools.settings().buffering(configuration.buffering());
        return new Route(
                processors.needStage()
                        ? new Pipeline(tools, stream, processors, destination.router(), buffering)
                        : null,
                buffering,
                new FirehoseSink(
                        stream,
                        destination,
                        lake,
                        buffering.bytes(),
                        processors.has(ProcessorType.APPEND_DELIMITER_TO_RECORD)));
    }

    /** A backup is a stream of its own in all but name, with no processors. */
    Route backupOf(DeliveryStream stream) {
        Configuration main = stream.destination();
        Settings bucket = stream.backup().orElseThrow();
        DeliveryStream plain =
                stream.with(new Configuration(main.version(), main.updatedMillis(), S3Type.NAME, bucket));
        Buffering buffering = tools.settings().buffering(plain.destination().buffering());
        return new Route(null, buffering, new FirehoseSink(plain, s3.backupOf(plain), lake, buffering.bytes(), false));
    }

    private void verifyQuery(String query) {
        try {
            tools.jq().objectionTo(query).ifPresent(objection -> {
                throw FirehoseErrors.invalid("MetadataExtractionQuery is not a valid jq 1.6 program: " + objection);
            });
        } catch (IOException e) {
            throw FirehoseErrors.internalFailure(Reason.of(e).summary());
        }
    }
}
