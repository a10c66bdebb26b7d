package dev.millrace.firehose.model;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import software.amazon.awssdk.core.SdkRequest;

/** The name of a Firehose stream in its account and region. */
public record FirehoseArn(Scope scope, String name) implements Resource {
    private static final String PREFIX = "deliverystream/";

    public static FirehoseArn of(Caller caller, SdkRequest request) {
        return new FirehoseArn(
                caller.scope(),
                request.getValueForField("DeliveryStreamName", String.class).orElseThrow());
    }

    /** Returns the wildcard ARN, for operations that name no stream. */
    public static FirehoseArn all(Caller caller, Object request) {
        return new FirehoseArn(caller.scope(), "*");
    }

    public static FirehoseArn parse(String text) {
        Arn arn = Arn.parse(text);
        return new FirehoseArn(arn.scope(), arn.resource().substring(PREFIX.length()));
    }

    public AwsException notFound() {
        return FirehoseErrors.notFound("Firehose " + name + " under account " + scope.account() + " not found.");
    }

    String key() {
        return scope.key() + name;
    }

    @Override
    public Arn arn() {
        return new Arn("firehose", scope, PREFIX + name);
    }

    @Override
    public String toString() {
        return arn().toString();
    }
}
