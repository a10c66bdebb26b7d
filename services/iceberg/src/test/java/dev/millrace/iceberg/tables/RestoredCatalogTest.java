package dev.millrace.iceberg.tables;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.base.DestinationException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.zip.GZIPOutputStream;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The catalog's State goes back to a backup, and the table's files do not, as on an S3 service. */
class RestoredCatalogTest {
    private TestWarehouse warehouse;

    @BeforeEach
    void open(@TempDir Path scratch) throws IOException {
        warehouse = new TestWarehouse(scratch);
    }

    /** After 12 commits, the file that the backup names is deleted. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 12})
    void theTableIsFoundAtItsNewestMetadata(int commits) throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        warehouse.batch(0).appendTo(table);
        Runnable restore = warehouse.backUp();
        for (int id = 1; id <= commits; id++) {
            warehouse.batch(id).appendTo(table);
        }

        restore.run();
        warehouse.batch(commits + 1).appendTo(table);

        assertThat(warehouse.column("id"))
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.rangeClosed(0, commits + 1).boxed().toList());
    }

    @Test
    void theFileOfACommitThatFailedIsNotTakenForANewerOne() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        warehouse.swapsFail = true;
        assertThatThrownBy(() -> warehouse.batch(1).appendTo(table)).isInstanceOf(CommitStateUnknownException.class);
        warehouse.swapsFail = false;

        assertThat(warehouse.files(".metadata.json")).hasSize(2);
        assertThat(warehouse.column("id")).isEmpty();
    }

    @Test
    void metadataThatHasMovedIsAnOutageUntilItIsRegistered() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        Runnable restore = warehouse.backUp();
        String first = warehouse.metadataLocation();
        warehouse.table().updateLocation().setLocation("s3://lake/moved").commit();
        warehouse.batch(1).appendTo(table);
        String newest = warehouse.metadataLocation();
        warehouse.table().io().deleteFile(first);
        restore.run();
        TestBatch batch = warehouse.batch(2);

        assertThatThrownBy(() -> batch.appendTo(table))
                .isInstanceOf(DestinationException.class)
                .hasStackTraceContaining("register_table");
        warehouse.catalog.dropTable(TestWarehouse.ID, false);
        warehouse.catalog.registerTable(TestWarehouse.ID, newest);
        batch.appendTo(table);

        assertThat(warehouse.column("id")).containsExactlyInAnyOrder(1L, 2L);
    }

    @Test
    void aCompressedFileIsRegisteredOnlyIfItsContentIsWithinTheLimit() throws IOException {
        warehouse.createGiven(Map.of(TableProperties.METADATA_COMPRESSION, "gzip"));
        String small = warehouse.metadataLocation();
        String large = "s3://lake/large.gz.metadata.json";
        try (OutputStream out =
                new GZIPOutputStream(warehouse.table().io().newOutputFile(large).create())) {
            byte[] mebibyte = " ".repeat(1 << 20).getBytes(UTF_8);
            for (int written = 0; written <= 64; written++) {
                out.write(mebibyte);
            }
        }
        warehouse.catalog.dropTable(TestWarehouse.ID, false);

        assertThatThrownBy(() -> warehouse.catalog.registerTable(TestWarehouse.ID, large))
                .hasMessageContaining("more than 64 MiB");
        warehouse.catalog.registerTable(TestWarehouse.ID, small);
        assertThat(warehouse.metadataLocation()).isEqualTo(small);
    }

    @Test
    void aTableThatIsRegisteredAtAnOlderFileStaysThere() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        warehouse.batch(1).appendTo(table);
        String older = warehouse.metadataLocation();
        warehouse.batch(2).appendTo(table);
        warehouse.batch(3).appendTo(table);

        warehouse.catalog.dropTable(TestWarehouse.ID, false);
        warehouse.catalog.registerTable(TestWarehouse.ID, older);

        assertThat(warehouse.column("id")).containsExactly(1L);
    }
}
