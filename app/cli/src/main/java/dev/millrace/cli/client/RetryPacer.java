package dev.millrace.cli.client;

import dev.millrace.base.Backoff;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Paces one thread's attempts, and says when they have failed for too long. */
final class RetryPacer {
    private static final long FIRST_PAUSE_MILLIS = 50;

    private final Duration retryTimeout;
    private final Backoff backoff;
    private int failures;
    private long failingSinceNanos;

    RetryPacer(Duration retryTimeout) {
        this(retryTimeout, FIRST_PAUSE_MILLIS);
    }

    RetryPacer(Duration retryTimeout, long firstPauseMillis) {
        this.retryTimeout = retryTimeout;
        this.backoff = new Backoff(firstPauseMillis, 1000, 0);
    }

    void reset() {
        failures = 0;
    }

    /** Waits before the next attempt, or throws if the attempts have failed for longer than the retry time-out. */
    void pause(String reason) {
        if (failures == 0) {
            failingSinceNanos = System.nanoTime();
        }
        if (System.nanoTime() - failingSinceNanos >= retryTimeout.toNanos()) {
            throw new ClientException("Gave up after " + retryTimeout.toSeconds() + " s: " + reason);
        }
        long pauseMillis = backoff.pauseMillis(++failures);
        sleep(ThreadLocalRandom.current().nextLong(pauseMillis / 2, pauseMillis));
    }

    static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ClientException("Interrupted", e);
        }
    }
}
