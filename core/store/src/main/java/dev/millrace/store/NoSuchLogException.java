package dev.millrace.store;

/** The log was deleted, or never created. */
public final class NoSuchLogException extends StoreException {
    private final LogId log;

    public NoSuchLogException(LogId log) {
        super("Log " + log + " does not exist");
        this.log = log;
    }

    public LogId log() {
        return log;
    }
}
