package dev.millrace.store.segments;

import static dev.millrace.store.StoredRecord.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.store.LogId;
import dev.millrace.store.StoreException;
import dev.millrace.store.StoredRecord;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each test starts with a disk that has no byte free, on which a write has just failed. */
class FullDiskTest {
    private static final LogId LOG = Rig.log(1);
    private static final LogId OTHER = Rig.log(2);

    private final Rig rig = new Rig(0, SegmentSettings.defaults());
    private final List<StoredRecord> stored = new ArrayList<>();

    @BeforeEach
    void fill() {
        rig.logs().create(LOG, 1);
        rig.logs().create(OTHER, 1);
        rig.append(OTHER, entry(0, "o".repeat(20_000)));
        append(20_000);
        rig.clock.advance(Duration.ofHours(2));
        append(20_000);
        rig.disk.setCapacity(rig.disk.usedBytes());
        assertWritesFail();
    }

    @AfterEach
    void stop() {
        rig.close();
    }

    @Test
    void readsGoOnAndFailedWritesLeaveNoPileOfFiles() throws IOException {
        for (int i = 0; i < 20; i++) {
            assertWritesFail();
        }

        assertThat(rig.records(LOG, 0)).isEqualTo(stored);
        assertThat(rig.files(LOG, ".data")).hasSize(2);
    }

    @Test
    void writesRecoverByThemselvesWhenSpaceReturns() {
        rig.disk.setCapacity(Long.MAX_VALUE);

        assertWritesWork();
    }

    @Test
    void aWriteThatDidNotFitGivesItsSpaceToOneThatDoes() {
        rig.disk.setCapacity(rig.disk.usedBytes() + 10_000);

        assertThatThrownBy(() -> append(20_000)).hasMessageEndingWith("No space left on device");

        assertWritesWork();
    }

    @Test
    void writesThatNeverFitLeaveNoPileOfFilesEither() throws IOException {
        rig.disk.setCapacity(rig.disk.usedBytes() + 10_000);

        for (int i = 0; i < 20; i++) {
            assertThatThrownBy(() -> append(20_000)).hasMessageEndingWith("No space left on device");
        }

        assertThat(rig.files(LOG, ".data")).hasSize(3);
        assertWritesWork();
    }

    @Test
    void aTrimWithNothingToFreeSucceeds() {
        rig.logs().trim(LOG, 0);

        assertThat(rig.records(LOG, 0)).isEqualTo(stored);
    }

    @Test
    void trimmingOldSegmentsMakesRoom() {
        assertThat(rig.records(LOG, 0)).isEqualTo(stored);

        rig.logs().trim(LOG, stored.remove(0).arrivalMillis() + 1);

        assertWritesWork();
    }

    @Test
    void trimmingTheOnlySegmentMakesRoom() {
        rig.logs().trim(OTHER, rig.clock.millis());

        assertWritesWork();
    }

    @Test
    void deletingALogMakesRoom() {
        assertThat(rig.records(OTHER, 0)).hasSize(1);

        rig.logs().delete(OTHER);

        assertWritesWork();
    }

    @Test
    void aRestartServesReadsAndCanMakeRoom() {
        rig.stop();
        assertThat(rig.records(LOG, 0)).isEqualTo(stored);
        assertWritesFail();

        rig.logs().trim(OTHER, rig.clock.millis());

        assertWritesWork();
    }

    @Test
    void aLostIndexIsRebuiltInMemory() throws IOException {
        rig.kill();
        rig.disk.delete(rig.files(LOG, ".index").get(0));
        rig.disk.setCapacity(rig.disk.usedBytes());

        assertThat(rig.records(LOG, 0)).isEqualTo(stored);
    }

    private void append(int bytes) {
        stored.addAll(rig.append(LOG, entry(0, "x".repeat(bytes))));
    }

    private void assertWritesFail() {
        assertThatThrownBy(() -> append(100))
                .cause()
                .isInstanceOf(StoreException.class)
                .hasMessage("Cannot write to %s: No space left on device", Rig.ROOT.resolve(LOG.toString()));
    }

    private void assertWritesWork() {
        append(100);
        rig.losePower();
        assertThat(rig.records(LOG, 0)).isEqualTo(stored);
    }
}
