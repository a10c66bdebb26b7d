package dev.millrace.delivery.scheduling;

import java.io.IOException;

/** A failure whose pause the job itself has chosen. */
public final class RetryLater extends IOException {
    private final long pauseMillis;
    private final boolean counted;

    private RetryLater(String message, long pauseMillis, boolean counted) {
        super(message);
        this.pauseMillis = pauseMillis;
        this.counted = counted;
    }

    public static RetryLater after(long pauseMillis, String message) {
        return new RetryLater(message, pauseMillis, false);
    }

    /** For work that ends after a number of tries, which a flush therefore need not wait between. */
    public static RetryLater counted(long pauseMillis, String message) {
        return new RetryLater(message, pauseMillis, true);
    }

    long pauseMillis() {
        return pauseMillis;
    }

    public boolean isCounted() {
        return counted;
    }
}
