package dev.millrace.api;

/** A server could not start, or could not do what it was asked to. The message says why. */
public final class MillraceException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    MillraceException(String message) {
        super(message);
    }

    MillraceException(String message, Throwable cause) {
        super(message, cause);
    }
}
