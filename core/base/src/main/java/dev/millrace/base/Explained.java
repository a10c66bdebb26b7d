package dev.millrace.base;

import org.jspecify.annotations.Nullable;

/**
 * An exception whose message is safe to log, because Millrace wrote it and it quotes no record and no secret. Text from
 * a library or another server belongs in the cause, or in the detail of the {@link #reason}.
 */
public interface Explained {
    @Nullable
    String getMessage();

    default Reason reason() {
        return Reason.of(String.valueOf(getMessage()));
    }
}
