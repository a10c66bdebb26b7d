package dev.millrace.base.outbound;

import dev.millrace.base.Explained;
import java.io.IOException;

/** A call got no usable reply. The message names the host, and nothing else of the URL, which may hold a secret. */
public final class OutboundException extends IOException implements Explained {
    private final Kind kind;

    public enum Kind {
        /** The address is one that the server never contacts. */
        FORBIDDEN,
        NO_CONNECTION,
        TLS,
        TIMEOUT,
        CONNECTION_LOST,
        REPLY_TOO_LARGE
    }

    public OutboundException(Kind kind, String message) {
        super(message);
        this.kind = kind;
    }

    public OutboundException(Kind kind, String message, Throwable cause) {
        super(message, cause);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }
}
