package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.base.Scope;
import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.ChannelArn;
import dev.millrace.channels.model.Destination;
import dev.millrace.channels.sinks.KeyTemplate;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.store.LogId;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import software.amazon.awssdk.services.kinesis.model.RecordFormatType;
import software.amazon.awssdk.services.kinesis.model.S3CompressionType;
import software.amazon.awssdk.services.kinesis.model.S3StorageClass;

/** A channel's OutputKeyTemplate. Every key that it gives fits S3, is unique, and stays inside its bucket. */
final class KeyTemplateTarget implements Target {
    private static final Scope SCOPE = new Scope("000000000000", "us-east-1");
    private static final UUID UNIQUE = new UUID(1, 2);
    private static final Channel.Input INPUT = new Channel.Input(
            new StreamReference(new StreamArn(SCOPE, "orders"), new LogId(UNIQUE)), 0, RecordFormatType.JSON, null);

    @Override
    public boolean accepts(byte[] input) {
        String template = new String(input, UTF_8);
        boolean compressed = gives(template, S3CompressionType.GZIP);
        return gives(template, S3CompressionType.NONE) || compressed;
    }

    private static boolean gives(String template, S3CompressionType compression) {
        Destination.Bucket bucket = new Destination.Bucket("arn:aws:s3:::lake", SCOPE.account());
        Destination.ObjectTarget objects =
                new Destination.ObjectTarget(bucket, template, S3StorageClass.STANDARD, compression);
        Destination destination =
                new Destination(objects, null, new Destination.DeadLetterTarget(bucket, "dead"), null);
        KeyTemplate parsed;
        try {
            parsed = new KeyTemplate(
                    new ChannelArn(SCOPE, new UUID(3, 4).toString()),
                    new Channel.Definition("archive", 0, "role", INPUT, destination),
                    objects);
        } catch (AwsException e) {
            assertThat(e.type()).isEqualTo("ValidationException");
            return false;
        }
        String key = parsed.expand(Instant.parse("2031-12-31T23:59:59Z"), UNIQUE);
        assertThat(key)
                .hasSizeLessThanOrEqualTo(1024)
                .contains(UNIQUE.toString())
                .matches("[\\w!'.*()/=-]+");
        assertThat(key.split("/", -1)).doesNotContain("", ".", "..");
        return true;
    }

    @Override
    public List<byte[]> seeds() {
        return Target.texts(KeyTemplate.DEFAULT, "a=(b)/!{stream-name}/!{yy}!{extension:.json.gz}", "plain");
    }

    @Override
    public String words() {
        return "!{ } !{extension} !{channel-id} ./ ../";
    }
}
