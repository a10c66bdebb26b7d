package dev.millrace.iceberg.tables;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.objects.ObjectId;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.JsonUtil;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableMaintenanceTest {
    private TestWarehouse warehouse;

    @BeforeEach
    void open(@TempDir Path scratch) throws IOException {
        warehouse = new TestWarehouse(scratch);
    }

    @Test
    void aReplayDeletesItsRivalsAndNoFileOfAnEarlierBatch() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        warehouse.batch(1).appendTo(table);
        warehouse.batch(2).appendTo(table);
        // The table shows one snapshot, as in Nessie, where the others are still in use.
        warehouse
                .table()
                .expireSnapshots()
                .expireOlderThan(Long.MAX_VALUE)
                .deleteWith(file -> {})
                .commit();
        List<String> earlier = warehouse.files(".avro");
        TestBatch batch = warehouse.batch(3);
        fail(table, batch, 2);

        batch.appendTo(table);

        assertThat(warehouse.files(".avro")).containsAll(earlier).hasSize(earlier.size() + 2);
        assertThat(warehouse.files(".parquet")).hasSize(3);
    }

    @Test
    void aTableThatForbidsGarbageCollectionLosesNoFile() throws IOException {
        DeliveryTable table = warehouse.createGiven(
                Map.of(TableProperties.GC_ENABLED, "false", TableProperties.MAX_SNAPSHOT_AGE_MS, "0"));
        TestBatch batch = warehouse.batch(0);
        fail(table, batch, 1);
        List<String> before = warehouse.files("");

        batch.appendTo(table);
        append(table, 22);

        assertThat(warehouse.files("")).containsAll(before);
        assertThat(warehouse.table().snapshots()).hasSize(23);
    }

    @Test
    void aBatchThatIsGivenUpLeavesNoParquetFile() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        TestBatch batch = warehouse.batch(1);
        fail(table, batch, 3);
        assertThat(warehouse.files(".parquet")).hasSize(3);

        assertThat(batch.abandonIn(table)).isFalse();

        assertThat(warehouse.files(".parquet")).isEmpty();
    }

    @Test
    void theFilesOfABatchThatWasGivenUpDuringAnOutageGoWithTheNextCommit() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        fail(table, warehouse.batch(1), 2);
        fail(table, warehouse.batch(2), 2);

        warehouse.batch(3).appendTo(table);

        assertThat(warehouse.files(".parquet")).hasSize(1);
        assertThat(warehouse.column("id")).containsExactly(3L);
    }

    @Test
    void aBatchThatHasLandedIsNotGivenUp() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        TestBatch batch = warehouse.batch(1);
        batch.appendTo(table);

        assertThat(batch.abandonIn(table)).isTrue();

        assertThat(warehouse.column("id")).containsExactly(1L);
    }

    @Test
    void aUsersTableKeepsFiveHundredSnapshotsAndElevenMetadataFiles() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        addSnapshots(520, Duration.ofSeconds(1));

        append(table, 12);

        assertThat(warehouse.table().snapshots()).hasSizeBetween(500, 510);
        assertThat(warehouse.files(".metadata.json"))
                .filteredOn(file -> file.contains("/metadata/"))
                .hasSize(11);
    }

    @Test
    void theMetadataOfAnotherTableInTheSameLocationStays() throws IOException {
        String location = warehouse
                .catalog
                .createTable(TestWarehouse.ID, TestWarehouse.COLUMNS)
                .location();
        String dropped = warehouse.metadataLocation();
        warehouse.catalog.dropTable(TestWarehouse.ID, false);
        warehouse
                .catalog
                .buildTable(TestWarehouse.ID, TestWarehouse.COLUMNS)
                .withLocation(location)
                .create();

        append(warehouse.userTable(), 13);

        assertThat(warehouse.files(".metadata.json")).contains(dropped).hasSize(12);
    }

    @Test
    void s3TablesExpiresItsOwnSnapshots() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        warehouse.buckets.createFor(new ObjectId("1a2b--table-s3", "metadata"));
        warehouse.table().updateLocation().setLocation("s3://1a2b--table-s3").commit();
        addSnapshots(40, Duration.ofMinutes(70));

        append(table, 1);

        assertThat(warehouse.table().snapshots()).hasSize(41);
    }

    @Test
    void snapshotsExpireAfterADay() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        addSnapshots(40, Duration.ofMinutes(70));

        append(table, 1);

        assertThat(warehouse.table().snapshots()).hasSize(21);
    }

    @Test
    void theOwnersSnapshotAgeIsNotCutByACount() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of(
                TableProperties.MAX_SNAPSHOT_AGE_MS,
                Long.toString(Duration.ofDays(30).toMillis())));
        addSnapshots(520, Duration.ofHours(1));

        append(table, 1);

        assertThat(warehouse.table().snapshots()).hasSize(521);
    }

    private void append(DeliveryTable table, int batches) throws IOException {
        for (int id = 0; id < batches; id++) {
            warehouse.batch(id).appendTo(table);
        }
    }

    /** Makes attempts whose commits are of unknown outcome, so that their files stay. */
    private void fail(DeliveryTable table, TestBatch batch, int attempts) {
        warehouse.swapsFail = true;
        for (int attempt = 0; attempt < attempts; attempt++) {
            assertThatThrownBy(() -> batch.appendTo(table)).isInstanceOf(CommitStateUnknownException.class);
        }
        warehouse.swapsFail = false;
    }

    /** Registers the empty table again with a past of empty snapshots, the last of them one interval ago. */
    private void addSnapshots(int count, Duration interval) throws IOException {
        warehouse.table().newAppend().commit();
        ObjectNode metadata = (ObjectNode) JsonUtil.mapper()
                .readTree(TableMetadataParser.toJson(
                        ((HasTableOperations) warehouse.table()).operations().current()));
        ObjectNode model = (ObjectNode) metadata.at("/snapshots/0");
        ArrayNode snapshots = metadata.putArray("snapshots");
        for (int id = 1; id <= count; id++) {
            snapshots.add(model.deepCopy()
                    .put("snapshot-id", id)
                    .put("parent-snapshot-id", id - 1)
                    .put("timestamp-ms", model.get("timestamp-ms").asLong() - (count + 1 - id) * interval.toMillis()));
        }
        metadata.put("current-snapshot-id", count).remove(List.of("refs", "snapshot-log"));
        // Expiry deletes a snapshot's manifest list, so each has a copy of its own.
        try (InputStream list = warehouse
                .table()
                .io()
                .newInputFile(model.get("manifest-list").asText())
                .newStream()) {
            byte[] content = list.readAllBytes();
            FileIO files = warehouse.table().io();
            for (JsonNode snapshot : snapshots) {
                String copy = model.get("manifest-list").asText() + snapshot.get("snapshot-id");
                ((ObjectNode) snapshot).put("manifest-list", copy);
                try (OutputStream out = files.newOutputFile(copy).create()) {
                    out.write(content);
                }
            }
        }
        warehouse.write("s3://lake/past.metadata.json", metadata.toString());
        warehouse.catalog.dropTable(TestWarehouse.ID, false);
        warehouse.catalog.registerTable(TestWarehouse.ID, "s3://lake/past.metadata.json");
    }
}
