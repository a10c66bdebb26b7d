package dev.millrace.streams.catalog;

import java.time.Duration;

/**
 * How long a resource stays CREATING, UPDATING or DELETING, in service time. Streams, consumers, channels, Firehose
 * streams and triggers each store a due time beside their status, and leave that status once the time has come.
 */
public record TransitionTime(Duration length) {
    public static final TransitionTime NONE = new TransitionTime(Duration.ZERO);

    /** Returns the due time of a status that begins now. */
    public long dueFrom(long nowMillis) {
        return nowMillis + length.toMillis();
    }

    /** Whether a status still blocks other changes. With no transition time it never does, even if nodes' clocks differ. */
    public boolean isPending(long dueMillis, long nowMillis) {
        return !length.isZero() && nowMillis < dueMillis;
    }
}
