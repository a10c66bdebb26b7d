package dev.millrace.firehose.model;

import dev.millrace.access.keys.KeyException;
import dev.millrace.wire.AwsException;

/** The errors of the Firehose API, with AWS's codes and messages. */
public final class FirehoseErrors {
    private FirehoseErrors() {}

    public static AwsException invalid(String message) {
        return AwsException.client("InvalidArgumentException", message);
    }

    /** Throws {@link #invalid} unless a condition holds. */
    public static void require(boolean valid, String message) {
        if (!valid) {
            throw invalid(message);
        }
    }

    public static AwsException notFound(String message) {
        return AwsException.client("ResourceNotFoundException", message);
    }

    public static AwsException inUse(String message) {
        return AwsException.client("ResourceInUseException", message);
    }

    public static AwsException limitExceeded(String message) {
        return AwsException.client("LimitExceededException", message);
    }

    public static AwsException of(KeyException failure) {
        return switch (failure.kind()) {
            case THROTTLED -> slowDown();
            case UNAVAILABLE -> internalFailure(failure.getMessage());
            default ->
                AwsException.client("InvalidKMSResourceException", failure.getMessage())
                        .carrying("code", failure.kind().type());
        };
    }

    public static AwsException callRateExceeded() {
        return AwsException.client("ThrottlingException", "Rate exceeded");
    }

    public static AwsException slowDown() {
        return new AwsException(500, "ServiceUnavailableException", "Slow down.");
    }

    public static AwsException internalFailure(String message) {
        return new AwsException(500, "InternalFailure", message);
    }

    public static AwsException internalFailure() {
        return internalFailure("Internal service failure.");
    }
}
