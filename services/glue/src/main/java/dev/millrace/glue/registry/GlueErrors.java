package dev.millrace.glue.registry;

import dev.millrace.store.CallFailures;
import dev.millrace.wire.AwsException;
import java.util.function.Function;

/** Glue's errors, with its exact messages. AWS's serializer reads a "not found" message to decide what to register. */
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

    /** Returns a function that turns any failure of a call into one of Glue's errors. */
    static Function<Throwable, AwsException> newTranslator() {
        CallFailures ours = new CallFailures(GlueErrors.class, "Internal service error");
        return failure -> {
            if (failure instanceof AwsException error) {
                return error.type().equals("ValidationException") ? invalidInput(error.getMessage()) : error;
            }
            return new AwsException(500, "InternalServiceException", ours.report(failure));
        };
    }
}
