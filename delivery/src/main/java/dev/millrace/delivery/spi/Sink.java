package dev.millrace.delivery.spi;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Writes records to one place, exactly once if the place allows that. The engine reads, retries, routes bad records and counts. */
public interface Sink {
    /** The most records and bytes that one request may have. */
    record RequestLimits(int records, long bytes) {}

    /** Begins an attempt at a slice. Every attempt gets the same records in the same order. */
    BatchWriter begin(Slice slice) throws IOException;

    /**
     * Makes sure that no earlier attempt at a slice can still commit, and deletes what those attempts left unfinished.
     *
     * @return the result of an earlier attempt that has committed, or null if none has
     */
    default @Nullable WriteResult abandon(Slice slice) throws IOException {
        return null;
    }

    /** As {@link #abandon}, when the time for retries is up. If it returns null, the records go to the error output. */
    default @Nullable WriteResult giveUp(Slice slice, SinkFailure cause) throws IOException {
        return abandon(slice);
    }

    /** If this is not null, the engine cuts each part into slices of one request, and holds one of them in memory at a time. */
    default @Nullable RequestLimits requestLimits() {
        return null;
    }

    /** Whether the engine may run this sink's task on another thread, at the same time as other such tasks. */
    default boolean isConcurrent() {
        return false;
    }
}
