package dev.millrace.base;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Exponential back-off: the pause between tries doubles after each failure, up to a limit.
 *
 * @param jitter the share by which a pause may be longer or shorter, so that callers who failed together do not retry together
 */
public record Backoff(long firstMillis, long maxMillis, double jitter) {
    /** Returns the pause that follows the given number of failures in a row, which is at least 1. */
    public long pauseMillis(int failures) {
        long pause = Math.min(maxMillis, firstMillis << Math.min(failures - 1, 20));
        return jitter == 0 ? pause : (long) (pause * ThreadLocalRandom.current().nextDouble(1 - jitter, 1 + jitter));
    }
}
