package dev.millrace.base;

import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A destination is away, refuses, or lacks what a delivery needs. Only such a failure uses up the user's retry time or lets
 * records expire. Any other is Millrace's own, and is tried again for ever.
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

    /** Returns the destination's failure that another goes back to, if there is one. Libraries wrap it on its way. */
    public static Optional<DestinationException> behind(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .filter(DestinationException.class::isInstance)
                .map(DestinationException.class::cast)
                .findFirst();
    }
}
