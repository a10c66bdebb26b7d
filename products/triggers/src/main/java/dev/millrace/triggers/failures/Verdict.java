package dev.millrace.triggers.failures;

import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Why some records are given up. It outlasts the failures of a destination, so each attempt reports the same.
 *
 * @param functionError null unless the last call ended in the function's own error
 */
public record Verdict(
        Condition condition, int calls, @Nullable String functionError, UUID id, long millis) {
    public enum Condition {
        RETRY_ATTEMPTS_EXHAUSTED("RetryAttemptsExhausted"),
        RECORD_AGE_EXCEEDED("RecordAgeExceeded"),
        MAXIMUM_PAYLOAD_SIZE_EXCEEDED("MaximumPayloadSizeExceeded"),
        STORED_DATA_DAMAGED("StoredDataDamaged");

        private final String label;

        Condition(String label) {
            this.label = label;
        }

        @Override
        public String toString() {
            return label;
        }
    }
}
