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
        try (RandomStreamRun life = new RandomStreamRun(data, new Random(1))) {
            life.live(250);
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(longs = {2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13})
    void theSameHoldsForLongerLives(long seed) {
        try (RandomStreamRun life = new RandomStreamRun(data, new Random(seed))) {
            life.live(800);
        }
    }
}
