package dev.millrace.console.status;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Scope;
import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.Destination;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.delivery.spi.Compression;
import dev.millrace.firehose.model.BucketSettings;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.firehose.running.JobKind;
import dev.millrace.triggers.model.Trigger;
import dev.millrace.wire.Permission;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A channel, a Firehose stream or a trigger, as the console and the metrics see it.
 *
 * @param job its name for the scheduler
 * @param describe the permission that is needed to see it
 * @param title is the name, or for a trigger its stream and its function
 * @param source null unless it reads a Kinesis stream
 * @param destination the type, such as S3
 * @param target a bucket, a table or a function, or empty
 * @param waitMillis how long its records may wait while all is well
 * @param paused whether its owner has disabled it
 * @param firehose null for a channel or a trigger
 */
public record DeliverySummary(
        Kind kind,
        UUID id,
        String job,
        Permission describe,
        Scope scope,
        String name,
        String title,
        String state,
        long createdMillis,
        @Nullable StreamReference source,
        String sourceKey,
        String destination,
        String target,
        long waitMillis,
        boolean paused,
        @Nullable DeliveryStream firehose) {

    public static final String S3 = "S3";
    public static final String ICEBERG = "Iceberg";

    public enum Kind {
        CHANNEL,
        FIREHOSE,
        BACKUP,
        TRIGGER;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    static DeliverySummary of(Channel channel, long nowMillis) {
        Destination to = channel.definition().destination();
        Destination.ObjectTarget objects = to.objects();
        return new DeliverySummary(
                Kind.CHANNEL,
                channel.arn().uuid(),
                channel.arn().toString(),
                Permission.on("kinesis:DescribeChannel", channel.arn().arn()),
                channel.arn().scope(),
                channel.definition().name(),
                channel.definition().name(),
                channel.statusAt(nowMillis).toString(),
                channel.definition().createdMillis(),
                channel.source(),
                channel.source().key(),
                objects != null ? S3 : ICEBERG,
                objects != null
                        ? objects.bucket().name()
                        : requireNonNull(to.table()).name().toString(),
                TimeUnit.SECONDS.toMillis(channel.options().freshnessSeconds()),
                false,
                null);
    }

    /** Returns the current compression of the delivery's error output. */
    public Compression errorCompression() {
        if (firehose == null) {
            return Compression.UNCOMPRESSED;
        }
        return (kind == Kind.BACKUP
                        ? firehose.backup().orElseThrow().as(BucketSettings.class)
                        : firehose.destination().bucket())
                .compression();
    }

    /** Returns its main delivery and, if it has one, its backup. */
    static Stream<DeliverySummary> of(DeliveryStream stream) {
        Configuration to = stream.destination();
        long functionMillis = Processors.of(to)
                .lambda()
                .map(lambda -> lambda.bufferTime().toMillis())
                .orElse(0L);
        return Stream.concat(
                Stream.of(of(
                        stream,
                        JobKind.MAIN,
                        to.type().replace("Extended", ""),
                        to.settings().as(BucketSettings.class),
                        functionMillis + to.buffering().interval().toMillis())),
                stream.backup().stream()
                        .map(json -> json.as(BucketSettings.class))
                        .map(bucket -> of(
                                stream,
                                JobKind.BACKUP,
                                S3,
                                bucket,
                                bucket.bufferingHints().interval().toMillis())));
    }

    static DeliverySummary of(Trigger trigger) {
        StreamReference source = trigger.input().source();
        return new DeliverySummary(
                Kind.TRIGGER,
                trigger.arn().id(),
                trigger.arn().toString(),
                Permission.on("lambda:GetEventSourceMapping", trigger.arn().arn()),
                trigger.arn().scope(),
                trigger.arn().id().toString(),
                trigger.title(),
                trigger.status().label(),
                trigger.status().modifiedMillis(),
                source,
                source.key(),
                "Lambda",
                trigger.settings().functionArn().name(),
                TimeUnit.SECONDS.toMillis(trigger.settings().windowSeconds()),
                !trigger.status().enabled(),
                null);
    }

    private static DeliverySummary of(
            DeliveryStream stream, JobKind role, String destination, BucketSettings bucket, long waitMillis) {
        return new DeliverySummary(
                role == JobKind.MAIN ? Kind.FIREHOSE : Kind.BACKUP,
                role.deliveryOf(stream),
                role.jobOf(stream.arn()),
                Permission.on("firehose:DescribeDeliveryStream", stream.arn().arn()),
                stream.arn().scope(),
                stream.arn().name(),
                stream.arn().name(),
                stream.status().toString(),
                stream.createdMillis(),
                stream.input().stream(),
                stream.sourceKey(),
                destination,
                bucket.bucketName(),
                waitMillis,
                false,
                stream);
    }
}
