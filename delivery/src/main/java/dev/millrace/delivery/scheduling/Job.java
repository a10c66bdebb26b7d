package dev.millrace.delivery.scheduling;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Background work that comes in steps, such as a channel's. One thread at a time runs it, and it may block. */
public interface Job {
    /** In place of a time: nothing is being flushed. */
    long NO_FLUSH = Long.MIN_VALUE;

    /**
     * What a step left.
     *
     * @param problem why the job can never go on
     */
    record Progress(boolean moreDue, @Nullable String problem) {
        public static final Progress DONE = new Progress(false, null);
    }

    /** Does some of what is due. Records that had arrived by {@code flushMillis} are due whatever their age. */
    Progress step(long flushMillis) throws IOException;

    /** Whether a step would surely find nothing due. It is called between steps, and must not block. */
    default boolean isIdle(long nowMillis) {
        return false;
    }

    /** Ends the job on this node. It is called between steps, and must not block. */
    default void retire() {}
}
