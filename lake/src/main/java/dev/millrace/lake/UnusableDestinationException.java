package dev.millrace.lake;

/** A destination is missing, foreign or forbidden, and waiting will not help. The message is fit for its owner. */
public final class UnusableDestinationException extends RuntimeException {
    public UnusableDestinationException(String message) {
        super(message);
    }
}
