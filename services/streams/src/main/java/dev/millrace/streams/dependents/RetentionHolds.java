package dev.millrace.streams.dependents;

import dev.millrace.streams.catalog.DataStream;

/**
 * Keeps a stream's records for the deliveries that have not read them yet. A hold delays both trimming and the last step of
 * DeleteStream. It does not make expired records visible to clients. Every method may block.
 */
public interface RetentionHolds {
    /** Returns the time before which the stream may be trimmed: the horizon, or the arrival of the oldest held record. */
    long heldFrom(DataStream stream, long horizonMillis);

    /** Whether any record is held, expired or not. Once the stream is DELETING, every hold ends within a bounded time. */
    boolean holdsAny(DataStream stream);

    /** Asks the deliveries of a DELETING stream to read its last records, and waits a few seconds for them. */
    void requestRelease(DataStream stream);
}
