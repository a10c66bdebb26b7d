package dev.millrace.companions.leases;

import static dev.millrace.companions.leases.LeaseErrors.beyondLeases;
import static dev.millrace.wire.AwsException.validation;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import java.util.regex.Pattern;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.services.dynamodb.model.ListTagsOfResourceRequest;

/** Names a lease table, or with {@code *} all those of a scope. */
record TableArn(Scope scope, String name) implements Resource {
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_.-]{3,255}");
    private static final String TYPE = "table/";

    static TableArn of(Caller caller, SdkRequest request) {
        return named(
                caller.scope(),
                request.getValueForField("TableName", String.class).orElseThrow());
    }

    /** Undoes {@link #arn}. */
    static TableArn of(Arn arn) {
        return new TableArn(arn.scope(), arn.resource().substring(TYPE.length()));
    }

    static TableArn all(Caller caller, SdkRequest request) {
        return new TableArn(caller.scope(), "*");
    }

    static TableArn named(Scope scope, String name) {
        if (name.startsWith("arn:")) {
            throw beyondLeases("An ARN as TableName");
        }
        if (!NAME.matcher(name).matches()) {
            throw validation("A table's name has 3 to 255 letters, digits, dots, hyphens or underscores.");
        }
        return new TableArn(scope, name);
    }

    static TableArn ofResource(Caller caller, ListTagsOfResourceRequest request) {
        String text = request.resourceArn();
        Arn arn;
        try {
            arn = Arn.parse(text);
        } catch (IllegalArgumentException e) {
            throw validation("Invalid TableArn: " + e.getMessage());
        }
        if (!arn.service().equals("dynamodb")
                || !arn.resource().startsWith(TYPE)
                || !arn.scope().region().equals(caller.scope().region())) {
            throw validation("Invalid TableArn: " + text + " is not a table of this region.");
        }
        return named(arn.scope(), arn.resource().substring(TYPE.length()));
    }

    @Override
    public Arn arn() {
        return new Arn("dynamodb", scope, TYPE + name);
    }

    String key() {
        return scope.key() + name;
    }
}
