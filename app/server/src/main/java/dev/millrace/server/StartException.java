package dev.millrace.server;

/** The server cannot start. The message tells the operator the whole reason. */
public final class StartException extends RuntimeException {
    public StartException(String message) {
        super(message);
    }

    public StartException(String message, Throwable cause) {
        super(message, cause);
    }
}
