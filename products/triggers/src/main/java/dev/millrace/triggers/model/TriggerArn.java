package dev.millrace.triggers.model;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import java.util.UUID;
import java.util.regex.Pattern;
import software.amazon.awssdk.core.SdkRequest;

/** The name of an event source mapping. This is a stored format. */
public record TriggerArn(Scope scope, UUID id) implements Resource {
    private static final String TYPE = "event-source-mapping:";
    private static final Pattern ID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    /** Returns the mapping that a request names by its UUID. */
    public static TriggerArn of(Caller caller, SdkRequest request) {
        return of(caller.scope(), request.getValueForField("UUID", String.class).orElseThrow());
    }

    /** Returns the mapping that a request about tags names. */
    public static TriggerArn tagged(Caller caller, SdkRequest request) {
        TriggerArn arn =
                parse(request.getValueForField("Resource", String.class).orElseThrow());
        if (!arn.scope().region().equals(caller.scope().region())) {
            throw LambdaErrors.notFound();
        }
        return arn;
    }

    public static TriggerArn parse(String text) {
        Arn arn;
        try {
            arn = Arn.parse(text);
        } catch (IllegalArgumentException e) {
            throw LambdaErrors.invalid(e.getMessage() + ".");
        }
        LambdaErrors.require(arn.resource().startsWith(TYPE), "Millrace keeps only the tags of event source mappings.");
        return of(arn.scope(), arn.resource().substring(TYPE.length()));
    }

    private static TriggerArn of(Scope scope, String id) {
        if (!ID.matcher(id).matches()) {
            throw LambdaErrors.notFound();
        }
        return new TriggerArn(scope, UUID.fromString(id));
    }

    /** Returns the wildcard resource against which create and list calls are authorized. */
    public static Resource all(Caller caller, SdkRequest request) {
        return () -> new Arn("lambda", caller.scope(), TYPE + "*");
    }

    String key() {
        return scope.key() + id;
    }

    @Override
    public Arn arn() {
        return new Arn("lambda", scope, TYPE + id);
    }

    @Override
    public String toString() {
        return arn().toString();
    }
}
