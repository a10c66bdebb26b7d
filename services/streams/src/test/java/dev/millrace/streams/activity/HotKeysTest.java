package dev.millrace.streams.activity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HotKeysTest {
    private static final int CAPACITY = 64;

    private final HotKeys keys = new HotKeys();

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aKeyWithMoreThanItsShareIsFoundAmongAnyNumberOfOthersAndIsNeverOvercounted(long seed) {
        Random random = new Random(seed);
        long sent = 0;
        for (int count = 0; count < 100_000; count++) {
            keys.moveTo(count / 10);
            boolean hot = random.nextInt(CAPACITY / 2) == 0;
            sent += hot ? 1 : 0;
            add(hot ? "hot" : "key-" + count, 100);
        }

        ShardsReport.Key hottest = ShardsReport.hottest(keys.counts(0).stream()).get(0);
        assertThat(hottest.key()).isEqualTo("hot");
        assertThat(hottest.records()).isBetween(sent - 100_000 / CAPACITY, sent);
    }

    @Test
    void aFloodIsSampledAndItsHotKeyIsStillCountedClosely() {
        IntStream.range(0, 1_000_000).forEach(count -> add(count % 10 == 0 ? "hot" : "key-" + count, 100));

        ShardsReport.Key hottest = ShardsReport.hottest(keys.counts(0).stream()).get(0);
        assertThat(hottest.key()).isEqualTo("hot");
        assertThat(hottest.records()).isBetween(90_000L, 110_000L);
    }

    @Test
    void oneLargeRecordOutweighsManySmallOnes() {
        IntStream.range(0, 100).forEach(count -> add("small", 10));
        add("large", 500_000);

        assertThat(ShardsReport.hottest(keys.counts(0).stream()))
                .map(ShardsReport.Key::key)
                .containsExactly("large", "small");
    }

    @Test
    void aKeyIsForgottenInTheMinuteAfterNext() {
        add("key", 10);

        assertThat(ShardsReport.hottest(keys.counts(119_999).stream())).hasSize(1);
        assertThat(ShardsReport.hottest(keys.counts(120_000).stream())).isEmpty();
    }

    private void add(String key, int size) {
        keys.add(key.getBytes(UTF_8), size, 0, false, CAPACITY);
    }
}
