package dev.millrace.base;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Queue;
import org.junit.jupiter.api.Test;
import org.slf4j.event.Level;
import org.slf4j.event.SubstituteLoggingEvent;
import org.slf4j.helpers.SubstituteLogger;

class ThrottledLogTest {
    @Test
    void aBurstOfWarningsGivesOneLine() {
        Queue<SubstituteLoggingEvent> logged = new ArrayDeque<>();
        ThrottledLog log = new ThrottledLog(new SubstituteLogger("dead letters", logged, false));

        for (int batch = 0; batch < 100; batch++) {
            log.warn("Batch " + batch);
        }

        assertThat(logged).singleElement().satisfies(line -> {
            assertThat(line.getLevel()).isEqualTo(Level.WARN);
            assertThat(line.getArguments()).contains("Batch 0");
        });
    }
}
