package dev.millrace.firehose.sources;

import dev.millrace.delivery.source.Source;
import java.util.Optional;

/** One delivery's access to its source. It is used by one thread at a time. */
public interface SourceReader {
    /** Returns the source as it is now, or nothing if it is gone. It may block. */
    Optional<Source> source(boolean flushing);

    /** Whether {@link #source} would return the same as last time. It is called at each tick of an idle delivery, and must not block. */
    default boolean isUnchanged(long nowMillis) {
        return true;
    }

    /** Whether the source that was last returned is being deleted, and waits only for its deliveries. */
    default boolean isBeingDeleted() {
        return false;
    }

    /** Must not block. */
    default void close() {}
}
