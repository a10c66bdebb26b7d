package dev.millrace.streams.naming;

import dev.millrace.base.Arn;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.SdkRequest;

/**
 * The name of a fan-out consumer.
 *
 * @param createdSecond tells it from others that had the name; null for whichever has it now
 */
public record ConsumerArn(
        StreamArn stream, String name, @Nullable Long createdSecond) implements StreamResource {
    private static final Pattern CONSUMER =
            Pattern.compile("(.*:stream/[^/]+)/consumer/([a-zA-Z0-9_.-]{1,128}):(\\d{1,18})");

    /** Returns the consumer that a request names by its ConsumerARN, by its StreamARN and ConsumerName, or by all. */
    public static ConsumerArn of(Caller caller, SdkRequest request) {
        Optional<String> streamArn = request.getValueForField("StreamARN", String.class);
        Optional<String> name = request.getValueForField("ConsumerName", String.class);
        Optional<String> arn = request.getValueForField("ConsumerARN", String.class);
        if (arn.isEmpty()) {
            if (streamArn.isEmpty() || name.isEmpty()) {
                throw KinesisErrors.invalidArgument(
                        "Either ConsumerARN, or StreamARN and ConsumerName, should be provided.");
            }
            return new ConsumerArn(StreamArn.of(caller, request), name.get(), null);
        }
        ConsumerArn consumer = parse(caller, arn.get())
                .orElseThrow(() -> KinesisErrors.invalidArgument(arn.get() + " is not the ARN of a consumer."));
        if (!name.orElse(consumer.name).equals(consumer.name)
                || (streamArn.isPresent() && !StreamArn.of(caller, request).equals(consumer.stream))) {
            throw KinesisErrors.invalidArgument("ConsumerARN does not match the provided StreamARN and ConsumerName.");
        }
        return consumer;
    }

    /** Returns the stream or consumer that a request names by its ResourceARN. */
    public static StreamResource orStream(Caller caller, SdkRequest request) {
        return parseOrStream(
                caller, request.getValueForField("ResourceARN", String.class).orElseThrow());
    }

    public static StreamResource parseOrStream(Caller caller, String arn) {
        Optional<ConsumerArn> consumer = parse(caller, arn);
        return consumer.isPresent() ? consumer.get() : StreamArn.of(caller, null, arn);
    }

    private static Optional<ConsumerArn> parse(Caller caller, String text) {
        Matcher parts = CONSUMER.matcher(text);
        return parts.matches()
                ? Optional.of(new ConsumerArn(
                        StreamArn.of(caller, null, parts.group(1)), parts.group(2), Long.parseLong(parts.group(3))))
                : Optional.empty();
    }

    public AwsException notFound() {
        return KinesisErrors.notFound("Consumer " + name + " under stream: " + stream.name() + ", account "
                + stream.scope().account() + " not found.");
    }

    @Override
    public Arn arn() {
        String resource = stream.arn().resource() + "/consumer/" + name;
        return new Arn("kinesis", stream.scope(), createdSecond == null ? resource : resource + ":" + createdSecond);
    }

    @Override
    public String toString() {
        return arn().toString();
    }
}
