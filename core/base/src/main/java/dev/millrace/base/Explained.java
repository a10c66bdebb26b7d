package dev.millrace.base;

import org.jspecify.annotations.Nullable;

/**
 * An exception whose message may be logged, because Millrace worded it and it quotes no record and no secret. What a library or
 * another server has said belongs in its cause, or in the detail of its {@link #reason}.
 */
public interface Explained {
    @Nullable
    String getMessage();

    default Reason reason() {
        return Reason.of(String.valueOf(getMessage()));
    }
}
