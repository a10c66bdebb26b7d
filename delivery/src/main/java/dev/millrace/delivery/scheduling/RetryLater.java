package dev.millrace.delivery.scheduling;

import dev.millrace.base.ExplainedException;
import dev.millrace.base.Reason;

/** A failure whose pause the job itself has chosen. */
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

    /** For work that ends after a number of tries, which a flush therefore need not wait between. */
    public static RetryLater counted(long pauseMillis, Reason reason) {
        return new RetryLater(reason, pauseMillis, true);
    }

    long pauseMillis() {
        return pauseMillis;
    }

    public boolean isCounted() {
        return counted;
    }
}
