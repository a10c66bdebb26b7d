package dev.millrace.streams.naming;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.wire.Caller;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.SdkRequest;

/** The name of a stream in its account and region. */
public record StreamArn(Scope scope, String name) implements StreamResource {
    private static final Pattern STREAM_RESOURCE = Pattern.compile("stream/([a-zA-Z0-9_.-]{1,128})");

    /** Returns the stream that a request names by its StreamName, its StreamARN or both. */
    public static StreamArn of(Caller caller, SdkRequest request) {
        return of(
                caller,
                request.getValueForField("StreamName", String.class).orElse(null),
                request.getValueForField("StreamARN", String.class).orElse(null));
    }

    public static StreamArn of(Caller caller, @Nullable String name, @Nullable String arn) {
        if (arn == null) {
            if (name == null) {
                throw KinesisErrors.invalidArgument("Either StreamName or StreamARN should be provided.");
            }
            return new StreamArn(caller.scope(), name);
        }
        StreamArn stream = parse(caller, arn);
        if (name != null && !name.equals(stream.name())) {
            throw KinesisErrors.invalidArgument(
                    "Input stream name " + name + " doesn't match the inferred name in stream arn " + stream.name());
        }
        return stream;
    }

    private static StreamArn parse(Caller caller, String text) {
        Arn arn;
        try {
            arn = Arn.parse(text);
        } catch (IllegalArgumentException e) {
            throw KinesisErrors.invalidArgument("Invalid ARN " + text + ". " + e.getMessage() + ".");
        }
        Matcher resource = STREAM_RESOURCE.matcher(arn.resource());
        if (!arn.service().equals("kinesis") || !resource.matches()) {
            throw KinesisErrors.invalidArgument(text + " is not the ARN of a stream.");
        }
        StreamArn stream = new StreamArn(arn.scope(), resource.group(1));
        if (!stream.isInRegionOf(caller)) {
            throw KinesisErrors.notFound("Stream " + stream.inAccount() + " not found. Its ARN names region "
                    + arn.scope().region() + ", but the call was made in "
                    + caller.scope().region() + ".");
        }
        return stream;
    }

    public static StreamArn readFrom(DataInput in) throws IOException {
        return new StreamArn(new Scope(in.readUTF(), in.readUTF()), in.readUTF());
    }

    public void writeTo(DataOutput out) throws IOException {
        out.writeUTF(scope.account());
        out.writeUTF(scope.region());
        out.writeUTF(name);
    }

    public boolean isInRegionOf(Caller caller) {
        return scope.region().equals(caller.scope().region());
    }

    /** The stream as AWS's messages name it. */
    public String inAccount() {
        return name + " under account " + scope.account();
    }

    @Override
    public StreamArn stream() {
        return this;
    }

    @Override
    public Arn arn() {
        return new Arn("kinesis", scope, "stream/" + name);
    }

    @Override
    public String toString() {
        return arn().toString();
    }
}
