package dev.millrace.triggers.model;

import dev.millrace.outbound.functions.FunctionArn;
import dev.millrace.wire.AwsException;
import java.util.UUID;

/** The errors of Lambda's API. */
public final class LambdaErrors {
    private LambdaErrors() {}

    public static AwsException invalid(String message) {
        return AwsException.client("InvalidParameterValueException", message);
    }

    public static void require(boolean condition, String message) {
        if (!condition) {
            throw invalid(message);
        }
    }

    static AwsException notFound() {
        return new AwsException(404, "ResourceNotFoundException", "The resource you requested does not exist.");
    }

    public static AwsException inUse(String action) {
        return AwsException.client(
                "ResourceInUseException", "Cannot " + action + " the event source mapping because it is in use.");
    }

    static AwsException duplicate(String source, FunctionArn function, UUID existing) {
        return new AwsException(
                409,
                "ResourceConflictException",
                "The event source arn (\" %s \") and function (\" %s \") provided mapping already exists. Please update or delete the existing mapping with UUID %s"
                        .formatted(source, function.name(), existing));
    }
}
