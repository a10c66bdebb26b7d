package dev.millrace.delivery.spi;

import dev.millrace.base.Backoff;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * When the engine gives up on a slice.
 *
 * <p>Slices are tried one after another. So that an outage does not cost each slice the whole retry time in turn, the time of a
 * slice runs from when it was due, if the destination has been failing since then.
 *
 * @param bufferTime how long after its arrival a record is due, or null if each slice's time runs from the end of its first attempt
 * @param countsWaiting whether the time spent waiting for the destination's answer uses up the retry time
 */
public record RetryPolicy(
        Classifier classifier,
        Duration retryTime,
        @Nullable Duration bufferTime,
        Backoff backoff,
        boolean countsWaiting) {
    /** Tries again until the records expire. */
    public static final RetryPolicy NEVER_GIVE_UP =
            new RetryPolicy(failure -> null, Duration.ZERO, null, new Backoff(0, 0, 0), false);

    /** Tells the failures that use up the retry time from all others. */
    public interface Classifier {
        /** Returns null for a failure that is no reason to give up, such as a denied permission or a failure of our own. */
        @Nullable
        SinkFailure classify(IOException failure);
    }
}
