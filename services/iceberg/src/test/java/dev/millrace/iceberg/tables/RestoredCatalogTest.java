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
    private TestLake lake;

    @BeforeEach
    void open(@TempDir Path scratch) throws IOException {
        lake = new TestLake(scratch);
    }

    /** After 12 commits, the file that the backup names is deleted. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 12})
    void theTableIsFoundAtItsNewestMetadata(int commits) throws IOException {
        DeliveryTable table = lake.createGiven(Map.of());
        lake.batch(0).appendTo(table);
        Runnable restore = lake.backUp();
        for (int id = 1; id <= commits; id++) {
            lake.batch(id).appendTo(table);
        }

        restore.run();
        lake.batch(commits + 1).appendTo(table);

        assertThat(lake.column("id"))
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.rangeClosed(0, commits + 1).boxed().toList());
    }

    @Test
    void theFileOfACommitThatFailedIsNotTakenForANewerOne() throws IOException {
        DeliveryTable table = lake.createGiven(Map.of());
        lake.swapsFail = true;
        assertThatThrownBy(() -> lake.batch(1).appendTo(table)).isInstanceOf(CommitStateUnknownException.class);
        lake.swapsFail = false;

        assertThat(lake.files(".metadata.json")).hasSize(2);
        assertThat(lake.column("id")).isEmpty();
    }

    @Test
    void metadataThatHasMovedIsAnOutageUntilItIsRegistered() throws IOException {
        DeliveryTable table = lake.createGiven(Map.of());
        Runnable restore = lake.backUp();
        String first = lake.metadataLocation();
        lake.table().updateLocation().setLocation("s3://lake/moved").commit();
        lake.batch(1).appendTo(table);
        String newest = lake.metadataLocation();
        lake.table().io().deleteFile(first);
        restore.run();
        TestBatch batch = lake.batch(2);

        assertThatThrownBy(() -> batch.appendTo(table))
                .isInstanceOf(DestinationException.class)
                .hasStackTraceContaining("register_table");
        lake.catalog.dropTable(TestLake.ID, false);
        lake.catalog.registerTable(TestLake.ID, newest);
        batch.appendTo(table);

        assertThat(lake.column("id")).containsExactlyInAnyOrder(1L, 2L);
    }

    @Test
    void aCompressedFileIsRegisteredOnlyIfItsContentIsWithinTheLimit() throws IOException {
        lake.createGiven(Map.of(TableProperties.METADATA_COMPRESSION, "gzip"));
        String small = lake.metadataLocation();
        String large = "s3://lake/large.gz.metadata.json";
        try (OutputStream out =
                new GZIPOutputStream(lake.table().io().newOutputFile(large).create())) {
            byte[] mebibyte = " ".repeat(1 << 20).getBytes(UTF_8);
            for (int written = 0; written <= 64; written++) {
                out.write(mebibyte);
            }
        }
        lake.catalog.dropTable(TestLake.ID, false);

        assertThatThrownBy(() -> lake.catalog.registerTable(TestLake.ID, large))
                .hasMessageContaining("more than 64 MiB");
        lake.catalog.registerTable(TestLake.ID, small);
        assertThat(lake.metadataLocation()).isEqualTo(small);
    }

    @Test
    void aTableThatIsRegisteredAtAnOlderFileStaysThere() throws IOException {
        DeliveryTable table = lake.createGiven(Map.of());
        lake.batch(1).appendTo(table);
        String older = lake.metadataLocation();
        lake.batch(2).appendTo(table);
        lake.batch(3).appendTo(table);

        lake.catalog.dropTable(TestLake.ID, false);
        lake.catalog.registerTable(TestLake.ID, older);

        assertThat(lake.column("id")).containsExactly(1L);
    }
}
