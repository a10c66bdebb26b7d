package dev.millrace.outbound.auth;

import dev.millrace.base.Explained;
import dev.millrace.base.Reason;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.SdkClientException;

/** No credentials were found. There is no cause, because the SDK's messages may quote what a source returned. */
final class NoCredentialsException extends SdkClientException implements Explained {
    NoCredentialsException(String reason) {
        super(SdkClientException.builder().message("Cannot get AWS credentials: " + reason));
    }

    static NoCredentialsException from(String source, RuntimeException failure) {
        if (failure instanceof NoCredentialsException known) {
            return known;
        }
        return new NoCredentialsException(
                failure instanceof AwsServiceException refusal
                        ? "STS answered " + source + " with status " + refusal.statusCode() + ", "
                                + refusal.awsErrorDetails().errorCode()
                        : source + " gives none: " + Reason.of(failure).summary());
    }
}
