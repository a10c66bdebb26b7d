package dev.millrace.base.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WindowTest {
    private final Window window = new Window(3, 10);

    @Test
    void aFigureLeavesOnceItsStepIsTooOldWhetherOrNotAnotherComes() {
        window.add(1, 100);
        window.add(2, 109);
        window.add(4, 125);

        assertThat(window.history(129)).containsExactly(3L, 0L, 4L);
        assertThat(window.history(130)).containsExactly(0L, 4L, 0L);
        assertThat(window.sum(150)).isZero();
    }

    @Test
    void aJumpOfTheClockClearsEveryStepAtOnce() {
        window.add(1, 100);
        window.add(2, Long.MAX_VALUE / 2);

        assertThat(window.history(Long.MAX_VALUE / 2)).containsExactly(0L, 0L, 2L);
    }

    @Test
    void aLateFigureCountsForTheLatestStep() {
        window.raise(5, 120);
        window.raise(7, 100);
        window.raise(6, 120);

        assertThat(window.history(120)).containsExactly(0L, 0L, 7L);
    }
}
