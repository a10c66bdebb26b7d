package dev.millrace.store;

/** The log was deleted, or never created. */
public final class NoSuchLogException extends StoreException {
    public NoSuchLogException(LogId log) {
        super("Log " + log + " does not exist");
    }
}
