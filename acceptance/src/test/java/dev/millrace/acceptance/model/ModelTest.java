package dev.millrace.acceptance.model;

import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random lives of one stream, each replayed from its seed. */
class ModelTest {
    @TempDir
    private Path data;

    @Test
    void shardsAlwaysTileAndReadersSeeEachKeysRecordsOnceAndInOrder() {
        run(1, 50);
    }

    @Tag("integration")
    @Test
    void theSameHoldsForALongerLife() {
        run(1, 250);
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(longs = {2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13})
    void theSameHoldsForManyLongLives(long seed) {
        run(seed, 800);
    }

    private void run(long seed, int steps) {
        try (RandomStreamRun life = new RandomStreamRun(data, new Random(seed))) {
            life.live(steps);
        }
    }
}
