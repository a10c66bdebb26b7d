package dev.millrace.base;

/** A record cannot be delivered. The message names the cause, and quotes nothing of the record. */
public final class BadRecordException extends RuntimeException {
    private final Code code;

    /** The names are part of the dead letters' format. */
    public enum Code {
        DESERIALIZATION_ERROR,
        INVALID_SCHEMA,
        MISSING_REQUIRED_FIELD,
        SCHEMA_MISMATCH,
        STORED_DATA_DAMAGED
    }

    public BadRecordException(Code code, String message) {
        // No stack trace: every record of a stream may be bad, so these exceptions must be cheap.
        super(message, null, false, false);
        this.code = code;
    }

    public Code code() {
        return code;
    }
}
