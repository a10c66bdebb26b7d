package dev.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;
import org.slf4j.event.SubstituteLoggingEvent;
import org.slf4j.helpers.SubstituteLogger;

class CallFailuresTest {
    private final Queue<SubstituteLoggingEvent> logged = new ArrayDeque<>();
    private final CallFailures failures = new CallFailures(new SubstituteLogger("calls", logged, false), "Sorry");

    @Test
    void anOutageIsToldToEveryCallerAndLoggedOnceWithoutAStackTrace() {
        for (int call = 0; call < 3; call++) {
            assertThat(failures.report(new StoreException("The disk is full"))).isEqualTo("The disk is full");
            assertThat(failures.report(new RejectedExecutionException("a pool's name")))
                    .isEqualTo("Sorry");
        }

        assertThat(logged).singleElement().satisfies(line -> {
            assertThat(line.getArguments()).contains("The disk is full");
            assertThat(line.getThrowable()).isNull();
        });
    }

    @Test
    void aBugIsLoggedEachTimeAndKeptFromTheCaller() {
        RuntimeException bug = new IllegalStateException("a secret");

        assertThat(failures.report(bug)).isEqualTo("Sorry");
        assertThat(failures.report(bug)).isEqualTo("Sorry");

        assertThat(logged).map(SubstituteLoggingEvent::getThrowable).hasSize(2).allSatisfy(trace -> {
            assertThat(trace).hasToString("java.lang.IllegalStateException");
            assertThat(trace.getStackTrace()).isEqualTo(bug.getStackTrace());
        });
    }
}
