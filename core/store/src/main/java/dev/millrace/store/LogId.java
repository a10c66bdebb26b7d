package dev.millrace.store;

import java.util.UUID;

/** Identifies a log, and is never reused. It holds no text from a user, so it is safe as a file or topic name. */
public record LogId(UUID value) {
    public static LogId random() {
        return new LogId(UUID.randomUUID());
    }

    @Override
    public String toString() {
        return value.toString();
    }
}
