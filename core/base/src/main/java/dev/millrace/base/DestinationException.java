package dev.millrace.base;

import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A destination is unavailable, refuses a request, or lacks something that a delivery needs. Only this kind of failure
 * uses up the user's retry time or lets records expire. Any other failure is Millrace's own, and is retried for ever.
 */
public class DestinationException extends ExplainedException {
    public DestinationException(String message) {
        super(message);
    }

    public DestinationException(String message, Throwable cause) {
        super(Reason.of(message), cause);
    }

    public DestinationException(Reason reason) {
        super(reason, null);
    }

    /** Finds a DestinationException in a failure's chain of causes, since libraries wrap it. */
    public static Optional<DestinationException> behind(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .filter(DestinationException.class::isInstance)
                .map(DestinationException.class::cast)
                .findFirst();
    }
}
