package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A target whose seeds are refused would fuzz only the first check of its parser. */
class SeedsTest {
    static Set<String> names() {
        return Targets.ALL.keySet();
    }

    @ParameterizedTest
    @MethodSource("names")
    void everySeedIsAcceptedAndPassesItsOracle(String name) throws Exception {
        Target target = Targets.ALL.get(name).get();
        List<byte[]> seeds = target.seeds();

        assertThat(seeds).isNotEmpty();
        for (byte[] seed : seeds) {
            assertThat(target.accepts(seed)).as(new String(seed, UTF_8)).isTrue();
        }
    }
}
