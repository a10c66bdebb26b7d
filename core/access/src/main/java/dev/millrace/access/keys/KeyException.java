package dev.millrace.access.keys;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Explained;

/** A key cannot be used at present. The data that it has encrypted is intact. */
public final class KeyException extends RuntimeException implements Explained {
    private final Kind kind;

    public enum Kind {
        NOT_FOUND("KMSNotFoundException"),
        DISABLED("KMSDisabledException"),
        INVALID_STATE("KMSInvalidStateException"),
        ACCESS_DENIED("KMSAccessDeniedException"),
        THROTTLED("KMSThrottlingException"),
        OPT_IN_REQUIRED("KMSOptInRequired"),
        /** The key service does not answer. */
        UNAVAILABLE("InternalFailureException");

        private final String type;

        Kind(String type) {
            this.type = type;
        }

        /** Returns the error that Kinesis gives. */
        public String type() {
            return type;
        }
    }

    public KeyException(Kind kind, String message) {
        super(message, null, false, false);
        this.kind = kind;
    }

    static KeyException disabled(String arn) {
        return new KeyException(Kind.DISABLED, arn + " is disabled.");
    }

    public Kind kind() {
        return kind;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
