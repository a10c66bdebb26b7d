package dev.millrace.delivery.scheduling;

import dev.millrace.base.Explained;

/** A source outside Millrace, such as a Kafka topic, cannot be read. It keeps its records, so the delivery waits for it. */
public final class SourceException extends RuntimeException implements Explained {
    public SourceException(String message) {
        super(message);
    }

    public SourceException(String message, Throwable cause) {
        super(message, cause);
    }
}
