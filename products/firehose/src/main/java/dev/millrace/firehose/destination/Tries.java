package dev.millrace.firehose.destination;

import dev.millrace.firehose.output.Failure;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** How one piece of work has fared. It is kept in memory, so a restart grants the whole time for retries anew. */
public final class Tries {
    // Records go by their index in the parcel.
    private final BitSet settled = new BitSet();
    private final Map<Integer, Failure> rejections = new HashMap<>();
    private int failures;
    private long failingSinceMillis;
    private boolean timeRuns;
    private boolean over;
    private boolean last;

    public int failures() {
        return failures;
    }

    /** Counts a failure, and returns whether the time for retries is up. The first one starts it, at {@code sinceMillis}. */
    public boolean noteFailure(long sinceMillis, long nowMillis, Duration retryTime) {
        failures++;
        if (!timeRuns) {
            timeRuns = true;
            failingSinceMillis = sinceMillis;
        }
        return last || nowMillis - failingSinceMillis >= retryTime.toMillis();
    }

    /** Makes the next failure end the time for retries. */
    public void allowNoMore() {
        last = true;
    }

    /** Makes the next failure start the time for retries anew. */
    void resetTime() {
        timeRuns = false;
    }

    /** Leaves some time out of that for retries. */
    void excuse(long millis) {
        failingSinceMillis += millis;
    }

    /** The records that are delivered, or refused for good. */
    BitSet settled() {
        return settled;
    }

    Map<Integer, Failure> rejections() {
        return rejections;
    }

    boolean isOver() {
        return over;
    }

    void end() {
        over = true;
        settled.clear();
        rejections.clear();
    }
}
