package dev.millrace.base;

/**
 * Proof that a destination is missing, foreign or forbidden. It fails a channel that is being created. For one that has
 * been ACTIVE it is an outage like any other. The message is fit for the channel's owner.
 */
public final class UnusableDestinationException extends DestinationException {
    public UnusableDestinationException(String message) {
        super(message);
    }
}
