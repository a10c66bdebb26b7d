package dev.millrace.outbound.http;

import dev.millrace.base.ExplainedException;
import dev.millrace.base.Reason;

/** A call got no usable reply. The message names only the host, since the rest of a URL may hold a secret. */
public final class OutboundException extends ExplainedException {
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
        super(Reason.of(message), cause);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }
}
