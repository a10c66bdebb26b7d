package dev.millrace.channels.model;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import java.util.UUID;
import software.amazon.awssdk.core.SdkRequest;

/** The name of a channel: its generated id, which no other channel ever has. */
public record ChannelArn(Scope scope, String id) implements Resource {
    private static final String PREFIX = "channel/";

    public static ChannelArn of(Caller caller, SdkRequest request) {
        return parse(
                caller, request.getValueForField("ChannelARN", String.class).orElseThrow());
    }

    static boolean isOne(String text) {
        String[] parts = text.split(":", 6);
        return parts.length == 6 && parts[5].startsWith(PREFIX);
    }

    public static ChannelArn parse(Caller caller, String text) {
        ChannelArn arn;
        try {
            arn = parse(text);
        } catch (IllegalArgumentException e) {
            throw KinesisErrors.invalidArgument("Invalid ARN " + text + ". " + e.getMessage() + ".");
        }
        if (!arn.scope().region().equals(caller.scope().region())) {
            throw arn.notFound();
        }
        return arn;
    }

    public static ChannelArn parse(String text) {
        Arn arn = Arn.parse(text);
        if (!isOne(text)) {
            throw new IllegalArgumentException("It is not a channel's");
        }
        return new ChannelArn(arn.scope(), arn.resource().substring(PREFIX.length()));
    }

    AwsException notFound() {
        return KinesisErrors.notFound("Channel " + id + " under account " + scope.account() + " not found.");
    }

    public UUID uuid() {
        return UUID.fromString(id);
    }

    String key() {
        return scope.key() + id;
    }

    @Override
    public Arn arn() {
        return new Arn("kinesis", scope, PREFIX + id);
    }

    @Override
    public String toString() {
        return arn().toString();
    }
}
