package dev.millrace.triggers.running;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * How long a lane has nothing to do: until a time, or until there is news.
 *
 * @param untilMillis in service time
 */
record Rest(
        long untilMillis,
        @Nullable CompletableFuture<?> news,
        @Nullable Problem problem) {
    static final long NEVER = Long.MAX_VALUE;
    static final Rest NONE = until(Long.MIN_VALUE);
    static final Rest FOR_GOOD = until(NEVER);

    static Rest until(long millis) {
        return new Rest(millis, null, null);
    }
}
