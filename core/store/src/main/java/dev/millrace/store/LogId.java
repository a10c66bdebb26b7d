package dev.millrace.store;

import java.util.UUID;

/** Names a log for ever. It holds no text of a user's, so it is safe as a file or topic name. */
public record LogId(UUID value) {
    public static LogId random() {
        return new LogId(UUID.randomUUID());
    }

    @Override
    public String toString() {
        return value.toString();
    }
}
