package dev.millrace.companions.errors;

import dev.millrace.store.CallFailures;
import dev.millrace.wire.AwsException;
import java.util.function.Function;

/** Turns any failure of a call into an error that its client can read. */
public final class Failures implements Function<Throwable, AwsException> {
    private final CallFailures ours = new CallFailures(Failures.class, "Internal service error");
    private final String internalType;

    /** {@code internalType} is the service's name for a failure that is not the caller's. */
    public Failures(String internalType) {
        this.internalType = internalType;
    }

    @Override
    public AwsException apply(Throwable failure) {
        return failure instanceof AwsException error
                ? error
                : new AwsException(500, internalType, ours.report(failure));
    }
}
