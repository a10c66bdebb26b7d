package dev.millrace.acceptance.harness;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** How long tests wait. Only a failing test waits this long, so it is generous to busy machines. */
public final class Await {
    public static final Duration TIMEOUT = Duration.ofMinutes(4);

    private Await() {}

    public static ConditionFactory eventually() {
        return Awaitility.await()
                .atMost(TIMEOUT)
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20));
    }
}
