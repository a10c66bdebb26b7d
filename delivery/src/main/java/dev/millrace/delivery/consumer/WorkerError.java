package dev.millrace.delivery.consumer;

import dev.millrace.base.Reason;

/**
 * Why a worker cannot go on. Its {@link #toString} is safe to log.
 *
 * @param summary a few fixed words, such as "Cannot access the stream"
 * @param ours whether Millrace itself failed, which is never a reason to give up a record
 */
public record WorkerError(String summary, Reason reason, boolean ours) {
    public WorkerError(String summary, Reason reason) {
        this(summary, reason, false);
    }

    /** Returns the full text, which may quote records. */
    public String detail() {
        return summary + ": " + reason.detail();
    }

    @Override
    public String toString() {
        return summary + ": " + reason;
    }
}
