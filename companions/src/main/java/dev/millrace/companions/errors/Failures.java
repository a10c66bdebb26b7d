package dev.millrace.companions.errors;

import dev.millrace.store.StoreException;
import dev.millrace.wire.AwsException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Words any failure of a call as an error that its client can read. */
public final class Failures {
    private static final Logger LOG = LoggerFactory.getLogger(Failures.class);

    private Failures() {}

    /** {@code internalType} is the service's name for a failure that is not the caller's. */
    public static AwsException worded(Throwable failure, String internalType) {
        if (failure instanceof AwsException error) {
            return error;
        }
        LOG.error("A call failed", failure);
        return new AwsException(
                500,
                internalType,
                failure instanceof StoreException ? String.valueOf(failure.getMessage()) : "Internal service error");
    }
}
