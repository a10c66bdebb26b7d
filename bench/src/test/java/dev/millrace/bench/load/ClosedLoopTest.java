package dev.millrace.bench.load;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ClosedLoopTest {
    private final AtomicLong nanos = new AtomicLong();

    @Test
    void theCallUnderWayAtTheDeadlineCountsWithItsTime() {
        Measurement measurement = run(Outcome.done(10, 100), Limit.NONE.withDuration(Duration.ofMillis(2_500)));

        assertThat(measurement.total()).isEqualTo(Outcome.done(30, 300));
        assertThat(measurement.recordsPerSecond()).isEqualTo(10);
    }

    @Test
    void refusedRecordsDoNotCountTowardsTheBytes() {
        Measurement measurement = run(new Outcome(1, 10, 6, 3, 0), Limit.NONE.withBytes(50));

        assertThat(measurement.total()).isEqualTo(new Outcome(5, 50, 30, 15, 0));
    }

    @Test
    void aServerThatRefusesEverythingEndsARunWithNoDeadline() {
        assertThatThrownBy(() -> run(new Outcome(0, 0, 0, 10, 1), Limit.NONE.withBytes(1)))
                .isInstanceOf(BenchFailure.class)
                .hasMessageContaining("throttled or has failed");
    }

    private Measurement run(Outcome eachSecond, Limit limit) {
        ClosedLoop.Caller caller = () -> {
            nanos.addAndGet(1_000_000_000);
            return Optional.of(completedFuture(eachSecond));
        };
        return ClosedLoop.run(List.of(caller), limit, nanos::get);
    }
}
