package dev.millrace.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ServiceClockTest {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    private final ManualClock realClock = new ManualClock(START);
    private final State state = new VolatileState();
    private final ServiceClock clock = new ServiceClock(realClock, state);

    @Test
    void isRealTimePlusEveryStep() {
        clock.advance(Duration.ofHours(1));
        realClock.advance(Duration.ofMillis(5));
        clock.advance(Duration.ofHours(2));

        assertThat(clock.instant()).isEqualTo(START.plus(Duration.ofHours(3)).plusMillis(5));
    }

    @Test
    void allClocksOnOneStateAgree() {
        ServiceClock earlier = new ServiceClock(realClock, state);
        clock.advance(Duration.ofHours(1));
        ServiceClock later = new ServiceClock(realClock, state);

        assertThat(earlier.instant()).isEqualTo(later.instant()).isEqualTo(START.plus(Duration.ofHours(1)));
    }

    @Test
    void concurrentStepsAllCount() {
        IntStream.range(0, 2000).parallel().forEach(unused -> clock.advance(Duration.ofSeconds(1)));

        assertThat(clock.instant()).isEqualTo(START.plusSeconds(2000));
    }

    @Test
    void movesNeitherBackNorPastTheLargestOffset() {
        assertThatIllegalArgumentException().isThrownBy(() -> clock.advance(Duration.ofMillis(-1)));
        assertThatIllegalArgumentException().isThrownBy(() -> clock.advance(Duration.ofSeconds(Long.MAX_VALUE)));
        clock.advance(ServiceClock.MAX_OFFSET);
        assertThatIllegalArgumentException().isThrownBy(() -> clock.advance(Duration.ofMillis(1)));

        assertThat(clock.instant()).isEqualTo(START.plus(ServiceClock.MAX_OFFSET));
    }
}
