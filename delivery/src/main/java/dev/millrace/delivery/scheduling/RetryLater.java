package dev.millrace.delivery.scheduling;

import dev.millrace.base.ExplainedException;
import dev.millrace.base.Reason;

/** A failure for which the job chooses the pause, in place of the scheduler's back-off. */
public final class RetryLater extends ExplainedException {
    private final long pauseMillis;
    private final boolean counted;

    private RetryLater(Reason reason, long pauseMillis, boolean counted) {
        super(reason, null);
        this.pauseMillis = pauseMillis;
        this.counted = counted;
    }

    public static RetryLater after(long pauseMillis, Reason reason) {
        return new RetryLater(reason, pauseMillis, false);
    }

    /** For work that gives up after a number of tries. A flush skips these pauses, because the tries are bounded. */
    public static RetryLater counted(long pauseMillis, Reason reason) {
        return new RetryLater(reason, pauseMillis, true);
    }

    public long pauseMillis() {
        return pauseMillis;
    }

    public boolean isCounted() {
        return counted;
    }
}
