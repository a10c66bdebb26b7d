package dev.millrace.firehose.destination;

import dev.millrace.base.Reason;
import dev.millrace.delivery.scheduling.RetryLater;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.wire.auth.Refusal;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.ThreadLocalRandom;

/**
 * How long a destination is tried before records go to the error output. It belongs to one thread.
 *
 * <p>Work is tried one piece after another. So that an outage does not cost each piece the whole time in turn, a
 * piece's time runs from when it was due, if the destination has been failing since then.
 */
public final class Retrying {
    private static final long FIRST_PAUSE_MILLIS = 1000;
    private static final long LONGEST_PAUSE_MILLIS = 120_000;
    private static final double JITTER = 0.15;

    private final Duration retryTime;
    private final long bufferMillis;
    private final InstantSource clock;
    private long failingSinceMillis = Long.MAX_VALUE;

    public Retrying(Configuration destination, InstantSource clock) {
        this.retryTime = destination.retryTime();
        this.bufferMillis = destination.buffering().interval().toMillis();
        this.clock = clock;
    }

    /** A role's lack of a right is no failure of the destination. The delivery waits for it, however long. */
    public static void waitIfDenied(Exception failure) throws IOException {
        if (Refusal.behind(failure).isPresent()) {
            throw new IOException(failure);
        }
    }

    public long now() {
        return clock.millis();
    }

    public void noteSuccess() {
        failingSinceMillis = Long.MAX_VALUE;
    }

    /**
     * Returns if the time is up, and otherwise asks for another try after a pause that doubles.
     *
     * @param sinceMillis when the time starts if this is the first failure
     * @param arrivalMillis of the work's newest record
     */
    public void giveUpOrRetry(Tries tries, long sinceMillis, long arrivalMillis, Reason reason) throws RetryLater {
        long pause = Math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS << Math.min(tries.failures(), 16));
        giveUpOrRetry(tries, sinceMillis, arrivalMillis, reason, (long)
                (pause * ThreadLocalRandom.current().nextDouble(1 - JITTER, 1 + JITTER)));
    }

    public void giveUpOrRetry(Tries tries, long sinceMillis, long arrivalMillis, Reason reason, long pauseMillis)
            throws RetryLater {
        failingSinceMillis = Math.min(failingSinceMillis, sinceMillis);
        long since = Math.min(sinceMillis, Math.max(failingSinceMillis, arrivalMillis + bufferMillis));
        if (!tries.noteFailure(since, now(), retryTime)) {
            throw RetryLater.after(pauseMillis, reason);
        }
    }
}
