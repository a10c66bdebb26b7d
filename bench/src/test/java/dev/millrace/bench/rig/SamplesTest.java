package dev.millrace.bench.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class SamplesTest {
    @Test
    void theMedianOfAnOddCountIsTheMiddleValue() {
        assertThat(new Samples(List.of(900.0, 1.0, 5.0)).summary("%.0f")).isEqualTo("5 (1 to 900)");
    }

    @Test
    void theMedianOfAnEvenCountLiesBetweenTheMiddleValues() {
        assertThat(new Samples(List.of(900.0, 1.0, 5.0, 2.0)).median()).isEqualTo(3.5);
    }
}
