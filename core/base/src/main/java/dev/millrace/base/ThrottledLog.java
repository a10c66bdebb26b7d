package dev.millrace.base;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs a failure that may repeat thousands of times a second, such as a full disk, at a limited rate. */
public final class ThrottledLog {
    private static final long QUIET_NANOS = Duration.ofSeconds(10).toNanos();

    private final Logger log;
    private long lastNanos = System.nanoTime() - QUIET_NANOS;
    private int suppressed;

    public ThrottledLog(Class<?> owner) {
        this(LoggerFactory.getLogger(owner));
    }

    public ThrottledLog(Logger log) {
        this.log = log;
    }

    public void error(@Nullable String message) {
        admit().ifPresent(omissions -> log.error("{}{}", message, omissions));
    }

    public void warn(String message) {
        admit().ifPresent(omissions -> log.warn("{}{}", message, omissions));
    }

    /**
     * Returns empty if the previous line is too recent. Otherwise returns a suffix about the lines that were
     * suppressed.
     */
    private synchronized Optional<String> admit() {
        long now = System.nanoTime();
        if (now - lastNanos < QUIET_NANOS) {
            suppressed++;
            return Optional.empty();
        }
        String omissions = suppressed == 0 ? "" : " (after " + suppressed + " failures that were not logged)";
        lastNanos = now;
        suppressed = 0;
        return Optional.of(omissions);
    }
}
