package dev.millrace.store.segments;

import static dev.millrace.store.StoredRecord.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.store.LogId;
import dev.millrace.store.NoSuchLogException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Changes a log of three segments under a reader's feet, from inside its sink, so that each race runs every time. */
class RaceTest {
    private static final LogId LOG = Rig.log(1);

    private final Rig rig = new Rig(0, SegmentSettings.defaults());
    private final List<Long> positions = new ArrayList<>();

    @BeforeEach
    void write() {
        rig.logs().create(LOG, 1);
        IntStream.range(0, 3).forEach(unused -> appendInANewSegment());
    }

    @AfterEach
    void stop() {
        rig.close();
    }

    @Test
    void segmentsTrimmedDuringAReadArePassedOverAndNotTakenForDamage() {
        assertThat(readWhile(() -> rig.logs().trim(LOG, rig.clock.millis())))
                .containsExactly(positions.get(0), positions.get(2));
    }

    @Test
    void aLastSegmentEmptiedDuringAReadIsNotTakenForDamage() {
        assertThat(readWhile(() -> rig.logs().trim(LOG, rig.clock.millis() + 1)))
                .containsExactly(positions.get(0));
    }

    @Test
    void aSegmentFinishedDuringAReadIsReadThroughItsIndexFile() {
        assertThat(readWhile(this::appendInANewSegment)).isEqualTo(positions.subList(0, 3));
    }

    @Test
    void aReadOfALogDeletedMeanwhileFailsInsteadOfSkipping() {
        assertThatThrownBy(() -> readWhile(() -> rig.logs().delete(LOG))).isInstanceOf(NoSuchLogException.class);
    }

    private void appendInANewSegment() {
        rig.clock.advance(Duration.ofHours(1));
        positions.add(rig.append(LOG, entry(0, "data")).get(0).position());
    }

    /** Returns the positions of one read, during whose first record the change is made. */
    private List<Long> readWhile(Runnable change) {
        List<Long> read = new ArrayList<>();
        rig.logs().read(LOG, 0, 0, 0, (position, millis, dataKey, key, data) -> {
            if (read.isEmpty()) {
                change.run();
            }
            return read.add(position);
        });
        return read;
    }
}
