package dev.millrace.channels;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.delivery.engine.DeliveryFactory;
import dev.millrace.iceberg.tables.TableRows;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;

class TableUpkeepTest {
    private Rig rig;

    @BeforeEach
    void createTable(@TempDir Path scratch) throws IOException {
        rig = new Rig(Rig.Target.TABLE, 1, scratch, DeliveryFactory.BATCH_BYTES);
        rig.flush();
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void eachOfManyInterleavedHoursGetsOneFile() throws IOException {
        rig.put(
                "k",
                IntStream.range(0, 300)
                        .mapToObj(id -> Rig.event(id, id % 60 - 30))
                        .toList());

        rig.flush();

        assertThat(rig.output().ids(Rig.Target.TABLE))
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(0, 300).boxed().toList());
        assertThat(rig.output().table().newScan().planFiles())
                .map(task -> task.file().partition().get(0, Integer.class))
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(-30, 30).boxed().toList());
        assertThat(rig.output().table().currentSnapshot().summary())
                .containsEntry(
                        "total-files-size",
                        Long.toString(StreamSupport.stream(
                                        rig.output()
                                                .table()
                                                .newScan()
                                                .planFiles()
                                                .spliterator(),
                                        false)
                                .mapToLong(task -> task.file().fileSizeInBytes())
                                .sum()));
    }

    @Test
    void aFileIsRolledAtTheTablesTargetSize() throws IOException {
        rig.output()
                .table()
                .updateProperties()
                .set(TableProperties.WRITE_TARGET_FILE_SIZE_BYTES, "1000")
                .commit();
        rig.put("k", IntStream.range(0, 2500).mapToObj(id -> Rig.event(id, 0)).toList());

        rig.flush();

        assertThat(rig.output().table().newScan().planFiles())
                .map(task -> task.file().recordCount())
                .containsExactly(1000L, 1000L, 500L);
    }

    @Test
    void theServiceClockAgesNoSnapshot() throws IOException {
        for (int id = 0; id < 21; id++) {
            rig.store.realClock.advance(Duration.ofHours(25));
            rig.put("k", List.of(Rig.event(id, 0)));
            rig.flush();
        }

        assertThat(rig.output().table().snapshots()).hasSize(21);
    }

    @Test
    void oldSnapshotsAndMetadataAreRemovedAndTheRowsStay() throws IOException {
        for (int id = 0; id < 24; id++) {
            rig.put("k", List.of(Rig.event(id, 0)));
            rig.flush();
        }
        rig.output()
                .table()
                .updateProperties()
                .set(TableProperties.MAX_SNAPSHOT_AGE_MS, "0")
                .commit();
        rig.put("k", List.of(Rig.event(24, 0)));
        rig.flush();

        assertThat(rig.output().table().snapshots()).hasSize(10);
        assertThat(rig.output().files("lake"))
                .filteredOn(file -> file.key().endsWith(".metadata.json"))
                .hasSize(11);
        assertThat(rig.output().orphans()).isEmpty();
        assertThat(rig.output().ids(Rig.Target.TABLE)).hasSize(25).doesNotHaveDuplicates();
    }

    @Test
    void anAddedColumnIsLeftEmptyAndARemovedOneIsLeftOut() throws IOException {
        rig.output()
                .table()
                .updateSchema()
                .addColumn("note", Types.StringType.get())
                .moveFirst("note")
                .commit();
        rig.put("k", List.of(Rig.event(1, 0)));
        rig.flush();
        assertThat(rig.output().ids(Rig.Target.TABLE)).containsExactly(1L);

        rig.output().table().updateSchema().deleteColumn("id").commit();
        rig.put("k", List.of(Rig.event(2, 0)));
        rig.flush();

        assertThat(rig.phase().status()).isEqualTo(ChannelStatus.ACTIVE);
        assertThat(TableRows.first(Long.MAX_VALUE, rig.output().table())).hasSize(2);
    }
}
