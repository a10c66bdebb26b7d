package dev.millrace.base;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** An I/O failure whose message Millrace wrote. The message is the reason's summary, and so is safe to log. */
public class ExplainedException extends IOException implements Explained {
    private final transient Reason reason;

    /** The message must quote no record and no secret. */
    public ExplainedException(String message) {
        this(Reason.of(message), null);
    }

    public ExplainedException(Reason reason, @Nullable Throwable cause) {
        super(reason.summary(), cause);
        this.reason = reason;
    }

    @Override
    public Reason reason() {
        return reason;
    }
}
