package dev.millrace.base;

/**
 * Proof that a destination is missing, belongs to someone else, or is forbidden. It fails a channel that is being
 * created. A channel that has been ACTIVE treats it as an ordinary outage. The message may be shown to the channel's
 * owner.
 */
public final class UnusableDestinationException extends DestinationException {
    public UnusableDestinationException(String message) {
        super(message);
    }
}
