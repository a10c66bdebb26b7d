package dev.millrace.server;

/** The server cannot start, for a reason that its message tells the operator in full. */
public final class StartException extends RuntimeException {
    public StartException(String message) {
        super(message);
    }

    public StartException(String message, Throwable cause) {
        super(message, cause);
    }
}
