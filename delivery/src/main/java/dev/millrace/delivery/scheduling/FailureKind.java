package dev.millrace.delivery.scheduling;

import dev.millrace.access.keys.KeyException;
import dev.millrace.base.DestinationException;
import dev.millrace.wire.auth.Refusal;

/** Whose fault a failed step was. A record's own failure never gets this far: it goes to the error output. */
public enum FailureKind {
    /** A destination or a function failed, or the user revoked a permission or a key. Records may expire meanwhile. */
    DESTINATION,
    /** See {@link SourceException}. */
    SOURCE,
    /** A defect, or a failure of Millrace's own storage or memory. No record is ever given up for one. */
    OURS;

    /** An unrecognised failure counts as ours, so a missing case here delays records but never loses them. */
    public static FailureKind of(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof DestinationException
                    || cause instanceof RetryLater
                    || cause instanceof Refusal
                    || (cause instanceof KeyException key && isWithdrawn(key))) {
                return DESTINATION;
            }
            if (cause instanceof SourceException) {
                return SOURCE;
            }
        }
        return OURS;
    }

    private static boolean isWithdrawn(KeyException failure) {
        return failure.kind() != KeyException.Kind.UNAVAILABLE && failure.kind() != KeyException.Kind.THROTTLED;
    }
}
