package dev.millrace.glue.registry;

import dev.millrace.store.CallFailures;
import dev.millrace.wire.AwsException;
import java.util.function.Function;

/** Glue's errors, in its words. AWS's serializer decides by the first sentence of a "not found" what to register. */
public final class GlueErrors {

    private GlueErrors() {}

    public static AwsException invalidInput(String message) {
        return AwsException.client("InvalidInputException", message);
    }

    public static AwsException notFound(String message) {
        return AwsException.client("EntityNotFoundException", message);
    }

    public static AwsException alreadyExists(String message) {
        return AwsException.client("AlreadyExistsException", message);
    }

    static AwsException tooMany(String message) {
        return AwsException.client("ResourceNumberLimitExceededException", message);
    }

    /** Returns what turns any failure of a call into one of these. */
    static Function<Throwable, AwsException> newWording() {
        CallFailures ours = new CallFailures(GlueErrors.class, "Internal service error");
        return failure -> {
            if (failure instanceof AwsException error) {
                return error.type().equals("ValidationException") ? invalidInput(error.getMessage()) : error;
            }
            return new AwsException(500, "InternalServiceException", ours.report(failure));
        };
    }
}
