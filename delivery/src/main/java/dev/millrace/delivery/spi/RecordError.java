package dev.millrace.delivery.spi;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Why a record goes to the error output.
 *
 * @param type chooses the object of the error output, and is the {@code reason} label of the counters
 * @param details the members that its line has besides the common ones
 */
public record RecordError(String type, String code, String message, int attempts, Map<String, Object> details) {
    /** Carries an error out of the work on one record. */
    public static final class Thrown extends RuntimeException {
        private final transient RecordError error;

        private Thrown(RecordError error) {
            // Every record of a stream may be bad, so this fills in no stack trace.
            super(error.message(), null, false, false);
            this.error = error;
        }

        public RecordError error() {
            return error;
        }
    }

    public RecordError(String type, String code, String message) {
        this(type, code, message, 1, Map.of());
    }

    public RecordError with(String detail, Object value) {
        Map<String, Object> more = new LinkedHashMap<>(details);
        more.put(detail, value);
        return new RecordError(type, code, message, attempts, more);
    }

    public RecordError after(int tries) {
        return new RecordError(type, code, message, tries, details);
    }

    public Thrown thrown() {
        return new Thrown(this);
    }
}
