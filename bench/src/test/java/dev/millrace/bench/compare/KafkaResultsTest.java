package dev.millrace.bench.compare;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class KafkaResultsTest {
    private static final String PRODUCER = """
            600 records sent, 11.1 records/sec (1.00 MB/sec), 9.1 ms avg latency, 20.0 ms max latency.
            1000 records sent, 22.2 records/sec (2.00 MB/sec), 9.1 ms avg latency, 20 ms 99.9th.
            600 steady state records sent, 33.3 records/sec (3.00 MB/sec), 9.1 ms avg latency, 20 ms 99.9th.
            """;

    @Test
    void theProducersRateLeavesOutTheWarmUp() {
        assertThat(KafkaResults.producerRate(PRODUCER, 600)).isEqualTo(33.3);
    }

    @Test
    void theConsumersRateIsTheLastPassWithoutTheJoin() {
        String output = """
                2026-01-01 10:00:00:000, 2026-01-01 10:00:09:000, 4.8, 0.5, 5000, 555.5, 1000, 8000, 0.6, 625.0
                2026-01-01 10:00:09:000, 2026-01-01 10:00:14:000, 4.8, 0.9, 5000, 1000.0, 1000, 4000, 1.2, 1250.0
                """;

        assertThat(KafkaResults.consumerRate(output, 5000)).isEqualTo(1250);
    }

    @Test
    void missingRecordsAreAFailure() {
        assertThatThrownBy(() -> KafkaResults.producerRate(PRODUCER, 700)).hasMessageContaining("did not move 700");
    }
}
