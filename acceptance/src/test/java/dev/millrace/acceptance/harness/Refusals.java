package dev.millrace.acceptance.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import org.assertj.core.api.AbstractStringAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Assertions on the errors that SDK calls end in. Each demands status 400. */
public final class Refusals {
    private Refusals() {}

    /** Asserts the error's type, and goes on to its message. */
    public static AbstractStringAssert<?> assertRefused(String type, ThrowingCallable call) {
        AwsServiceException error = catchThrowableOfType(AwsServiceException.class, call);
        assertThat(error).as("a %s", type).isNotNull();
        assertThat(error.statusCode() + " " + error.awsErrorDetails().errorCode())
                .as(error::getMessage)
                .isEqualTo("400 " + type);
        return assertThat(error.awsErrorDetails().errorMessage());
    }

    public static AbstractStringAssert<?> assertDenied(ThrowingCallable call) {
        return assertRefused("AccessDeniedException", call);
    }

    public static AbstractStringAssert<?> assertInvalid(ThrowingCallable call) {
        return assertRefused("InvalidArgumentException", call);
    }

    public static AbstractStringAssert<?> assertNotValid(ThrowingCallable call) {
        return assertRefused("ValidationException", call);
    }

    public static AbstractStringAssert<?> assertOverLimit(ThrowingCallable call) {
        return assertRefused("LimitExceededException", call);
    }

    public static AbstractStringAssert<?> assertThrottled(ThrowingCallable call) {
        return assertRefused("ProvisionedThroughputExceededException", call);
    }

    public static AbstractStringAssert<?> assertInUse(ThrowingCallable call) {
        return assertRefused("ResourceInUseException", call);
    }

    public static AbstractStringAssert<?> assertNotFound(ThrowingCallable call) {
        return assertRefused("ResourceNotFoundException", call);
    }

    /** Asserts that exactly one constraint is broken: {@code subject} must {@code rule}. */
    public static void assertViolates(String subject, String rule, ThrowingCallable call) {
        assertRefused("ValidationException", call)
                .isEqualTo(
                        "1 validation error detected: %s failed to satisfy constraint: Member must %s", subject, rule);
    }

    public static void assertS3Error(int status, String code, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        S3Exception.class,
                        error -> assertThat(error.statusCode() + " "
                                        + error.awsErrorDetails().errorCode())
                                .isEqualTo(status + " " + code));
    }
}
