package dev.millrace.store;

import dev.millrace.base.Reason;
import dev.millrace.base.ThrottledLog;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs the failures of one service's calls that are not the caller's. An outage of the store or a full queue fails
 * every call, and so is logged at a limited rate. Anything else is a bug, and gets its stack trace.
 */
public final class CallFailures {
    private final Logger log;
    private final ThrottledLog outages;
    private final String vagueMessage;

    /** {@code vagueMessage} is the service's message for a failure whose details callers must not see. */
    public CallFailures(Class<?> owner, String vagueMessage) {
        this(LoggerFactory.getLogger(owner), vagueMessage);
    }

    CallFailures(Logger log, String vagueMessage) {
        this.log = log;
        this.outages = new ThrottledLog(log);
        this.vagueMessage = vagueMessage;
    }

    /** Logs a failure, and returns the message for its caller. */
    public String report(Throwable failure) {
        if (failure instanceof StoreException) {
            outages.error(failure.getMessage());
            return String.valueOf(failure.getMessage());
        }
        if (failure instanceof RejectedExecutionException) {
            outages.error("A call was refused, because too much work is queued");
        } else {
            log.error("A call failed", Reason.traceOf(failure));
        }
        return vagueMessage;
    }
}
