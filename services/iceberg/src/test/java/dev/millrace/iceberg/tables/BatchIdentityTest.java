package dev.millrace.iceberg.tables;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.base.metrics.Amount;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchIdentityTest {
    private TestWarehouse warehouse;

    @BeforeEach
    void open(@TempDir Path scratch) throws IOException {
        warehouse = new TestWarehouse(scratch);
    }

    @Test
    void batchesWhoseNumbersRepeatAllArrive() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        warehouse.batch(1).appendTo(table);
        warehouse.batch(2).appendTo(table);

        new TestBatch(2, List.of("{\"id\": 3}")).appendTo(table);
        new TestBatch(1, List.of("{\"id\": 4}")).appendTo(table);

        assertThat(warehouse.column("id")).containsExactlyInAnyOrder(1L, 2L, 3L, 4L);
    }

    @Test
    void aReplayAddsNothingAndLearnsWhatWasRefused() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        TestBatch batch = warehouse.batchOf("{\"id\": 1}", "{\"id\": \"x\"}");

        batch.appendTo(table);
        batch.appendTo(table);

        assertThat(warehouse.column("id")).containsExactly(1L);
        assertThat(batch.refusedEarlier).containsEntry("misfit", new Amount(1, 0));
    }

    @Test
    void ofTwoRunnersOfOneBatchOneCommitsAndKeepsItsFiles() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        TestBatch batch = warehouse.batch(1);
        batch.beforeCommit = () -> batch.appendTo(table);

        batch.appendTo(table);

        assertThat(warehouse.column("id")).containsExactly(1L);
        assertThat(warehouse.files(".parquet")).hasSize(1);
    }

    @Test
    void aFormerRunnerCommitsNothingAfterItsSuccessorHasMovedOn() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        TestBatch batch = warehouse.batch(1);
        // The former runner still passes its own check, so only the table's mark can stop it.
        batch.beforeCommit = () -> {
            batch.appendTo(table);
            warehouse.batch(2).appendTo(table);
        };
        assertThatThrownBy(() -> batch.appendTo(table)).hasMessageContaining("came first");

        batch.current = false;
        assertThatThrownBy(() -> batch.appendTo(table)).isInstanceOf(CancellationException.class);

        assertThat(warehouse.column("id")).containsExactlyInAnyOrder(1L, 2L);
    }

    @Test
    void aRunnerThatLosesItsDeliveryWhileItWritesLeavesNothing() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of());
        TestBatch batch = warehouse.batch(1);
        batch.beforeCommit = () -> batch.current = false;

        assertThatThrownBy(() -> batch.appendTo(table)).isInstanceOf(CancellationException.class);

        assertThat(warehouse.files("")).containsExactly(warehouse.metadataLocation());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBatchThatWasHalfDoneUnderItsNumberFinishesOnce(boolean committed) throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of(
                CommitMarker.property(warehouse.writer, "batch"),
                committed ? "7" : "6",
                CommitMarker.property(warehouse.writer, "attempt"),
                "aa"));
        String start = warehouse.table().location() + "/data/" + warehouse.writer;
        for (String file : List.of("-6-aa-0.old", "-7-aa-0.old", "-7-bb-0.old")) {
            warehouse.write(start + file, "rows");
        }
        TestBatch batch = new TestBatch(7, List.of("{\"id\": 1}")).knownByNumber();

        batch.appendTo(table);
        batch.appendTo(table);

        assertThat(warehouse.column("id")).isEqualTo(committed ? List.of() : List.of(1L));
        assertThat(warehouse.files(".old"))
                .map(file -> file.substring(start.length()))
                .containsExactlyInAnyOrderElementsOf(
                        committed ? List.of("-6-aa-0.old", "-7-aa-0.old") : List.of("-6-aa-0.old"));
    }

    @Test
    void aNewBatchArrivesAlthoughItsNumberIsMarked() throws IOException {
        DeliveryTable table = warehouse.createGiven(Map.of(CommitMarker.property(warehouse.writer, "batch"), "1"));

        warehouse.batch(1).appendTo(table);

        assertThat(warehouse.column("id")).containsExactly(1L);
    }
}
