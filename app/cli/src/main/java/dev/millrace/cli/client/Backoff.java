package dev.millrace.cli.client;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Paces one thread's attempts, and says when they have failed for too long. */
final class Backoff {
    private static final long FIRST_PAUSE_MILLIS = 50;
    private static final long LONGEST_PAUSE_MILLIS = 1000;

    private final Duration retryTimeout;
    private final long firstPauseMillis;
    private long pauseMillis;
    private long failingSinceNanos;

    Backoff(Duration retryTimeout) {
        this(retryTimeout, FIRST_PAUSE_MILLIS);
    }

    Backoff(Duration retryTimeout, long firstPauseMillis) {
        this.retryTimeout = retryTimeout;
        this.firstPauseMillis = firstPauseMillis;
    }

    void reset() {
        pauseMillis = 0;
    }

    /** Waits before the next attempt, or throws if the attempts have failed for longer than the retry time-out. */
    void pause(String reason) {
        if (pauseMillis == 0) {
            failingSinceNanos = System.nanoTime();
        }
        if (System.nanoTime() - failingSinceNanos >= retryTimeout.toNanos()) {
            throw new ClientException("Gave up after " + retryTimeout.toSeconds() + " s: " + reason);
        }
        pauseMillis = Math.min(LONGEST_PAUSE_MILLIS, Math.max(firstPauseMillis, 2 * pauseMillis));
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
