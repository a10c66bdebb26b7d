package dev.millrace.s3;

import dev.millrace.access.keys.KeyException;
import dev.millrace.base.Futures;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.auth.ErrorDialect;
import dev.millrace.wire.auth.Refusal;
import java.nio.file.FileAlreadyExistsException;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The errors that several S3 operations share, and the mapping from Java failures to them. */
final class S3Errors {
    private static final Logger LOG = LoggerFactory.getLogger(S3Errors.class);

    private S3Errors() {}

    /** Returns S3's error for a failure. An unexpected failure is logged and becomes InternalError. */
    static AwsException of(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof AwsException error) {
                return error;
            } else if (cause instanceof Refusal refusal) {
                return ErrorDialect.S3.word(refusal);
            } else if (cause instanceof KeyException key) {
                return ofKey(key);
            } else if (cause instanceof RejectedExecutionException) {
                return slowDown("Please reduce your request rate.");
            } else if (cause instanceof FileAlreadyExistsException) {
                return invalidArgument(
                        "In a local bucket, one key cannot be both an object and the directory of another.");
            }
        }
        Throwable cause = Futures.causeOf(failure);
        LOG.error("An S3 call failed", cause);
        return new AwsException(500, "InternalError", cause.toString());
    }

    private static AwsException ofKey(KeyException failure) {
        String message = failure.getMessage();
        return switch (failure.kind()) {
            case NOT_FOUND -> new AwsException(400, "KMS.NotFoundException", message);
            case DISABLED -> new AwsException(400, "KMS.DisabledException", message);
            case INVALID_STATE, OPT_IN_REQUIRED -> new AwsException(400, "KMS.KMSInvalidStateException", message);
            case ACCESS_DENIED -> new AwsException(403, "AccessDenied", message);
            case THROTTLED -> slowDown(message);
            case UNAVAILABLE -> new AwsException(503, "ServiceUnavailable", message);
        };
    }

    static Xml.Content contentOf(AwsException error) {
        return xml -> xml.text("Code", error.type()).text("Message", error.getMessage());
    }

    static AwsException invalidRequest(String message) {
        return new AwsException(400, "InvalidRequest", message);
    }

    static AwsException noSuchBucket() {
        return new AwsException(404, "NoSuchBucket", "The specified bucket does not exist.");
    }

    static AwsException preconditionFailed() {
        return new AwsException(
                412, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold.");
    }

    static AwsException slowDown(String message) {
        return new AwsException(503, "SlowDown", message);
    }

    static AwsException invalidArgument(String message) {
        return new AwsException(400, "InvalidArgument", message);
    }

    static AwsException malformedXml() {
        return new AwsException(
                400,
                "MalformedXML",
                "The XML you provided was not well-formed or did not validate against our published schema.");
    }

    static AwsException noSuchKey() {
        return new AwsException(404, "NoSuchKey", "The specified key does not exist.");
    }

    static AwsException notImplemented(String what) {
        return new AwsException(
                501, "NotImplemented", what + " is not supported by Millrace, which is not a general S3 server.");
    }
}
