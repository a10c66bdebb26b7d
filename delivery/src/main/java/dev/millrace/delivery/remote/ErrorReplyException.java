package dev.millrace.delivery.remote;

import dev.millrace.base.Reason;
import dev.millrace.lake.DestinationException;

/** Another server has answered with an error, whose text may quote what it was sent. */
public class ErrorReplyException extends DestinationException {
    private final transient Reason reason;

    public ErrorReplyException(Reason reason) {
        super(reason.summary());
        this.reason = reason;
    }

    @Override
    public Reason reason() {
        return reason;
    }
}
