package dev.millrace.iceberg.tables;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.base.DestinationException;
import dev.millrace.base.Reason;
import dev.millrace.base.UnusableDestinationException;
import dev.millrace.iceberg.rows.JsonRows;
import dev.millrace.objects.WriteOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ChangedTableTest {
    private static final String SCHEMA = """
            {"type": "object", "properties": {"id": {"type": "integer"}, "kind": {"type": "string"}, "at": {"type": "string", "format": "date-time"}}}""";

    private TestLake lake;

    @BeforeEach
    void open(@TempDir Path scratch) throws IOException {
        lake = new TestLake(scratch);
    }

    enum Maker {
        CHANNEL,
        USER
    }

    @ParameterizedTest
    @EnumSource(Maker.class)
    void aRenamedTableIsAnOutageUntilItHasItsNameAgain(Maker maker) throws IOException {
        DeliveryTable table = create(maker);
        TableIdentifier other = TableIdentifier.of("db", "other");
        TestBatch batch = lake.batchOf(event(1));

        lake.catalog.renameTable(TestLake.ID, other);
        assertThatThrownBy(() -> batch.appendTo(table)).isExactlyInstanceOf(TableAbsentException.class);
        lake.catalog.renameTable(other, TestLake.ID);
        batch.appendTo(table);

        assertThat(lake.column("id")).containsExactly(1L);
    }

    @Test
    void aChannelWaitsWhileItsTableIsDroppedOrReplaced() throws IOException {
        DeliveryTable table = create(Maker.CHANNEL);
        String metadata = lake.metadataLocation();
        TestBatch batch = lake.batchOf(event(1));

        lake.catalog.dropTable(TestLake.ID, false);
        assertThatThrownBy(() -> batch.appendTo(table)).isExactlyInstanceOf(TableAbsentException.class);
        lake.createGiven(Map.of());
        assertThatThrownBy(() -> batch.appendTo(table))
                .isExactlyInstanceOf(DestinationException.class)
                .hasMessageContaining("was replaced");
        assertThatThrownBy(() -> create(Maker.CHANNEL)).isInstanceOf(UnusableDestinationException.class);
        lake.catalog.dropTable(TestLake.ID, true);
        lake.catalog.registerTable(TestLake.ID, metadata);
        batch.appendTo(table);

        assertThat(lake.column("id")).containsExactly(1L);
    }

    @Test
    void aUsersTableThatIsMadeAnewTakesTheNextBatch() throws IOException {
        DeliveryTable table = create(Maker.USER);
        lake.batch(1).appendTo(table);
        TestBatch batch = lake.batch(2);
        batch.beforeCommit = () -> {
            lake.catalog.dropTable(TestLake.ID, false);
            lake.createGiven(Map.of());
        };

        assertThatThrownBy(() -> batch.appendTo(table)).isInstanceOf(DestinationException.class);
        batch.appendTo(table);

        assertThat(lake.column("id")).containsExactly(2L);
    }

    @ParameterizedTest
    @EnumSource(Maker.class)
    void aRenamedAndMovedColumnKeepsItsValues(Maker maker) throws IOException {
        DeliveryTable table = create(maker);
        lake.batchOf(event(1)).appendTo(table);

        lake.table().updateSchema().renameColumn("id", "key").moveFirst("kind").commit();
        lake.batchOf(event(2)).appendTo(table);

        assertThat(lake.column("key")).containsExactlyInAnyOrder(1L, 2L);
        assertThat(lake.column("kind")).containsExactlyInAnyOrder("k1", "k2");
    }

    @Test
    void aUsersRecordsMayUseEitherNameOfARenamedColumn() throws IOException {
        DeliveryTable table = create(Maker.USER);
        lake.table().updateSchema().renameColumn("id", "key").commit();

        lake.batchOf("{\"id\": 1}", "{\"key\": 2}", "{\"id\": 0, \"key\": 3}").appendTo(table);

        assertThat(lake.column("key")).containsExactly(1L, 2L, 3L);
    }

    @Test
    void aChannelFollowsItsColumnAndNotANewOneWithItsName() throws IOException {
        DeliveryTable table = create(Maker.CHANNEL);
        lake.table().updateSchema().renameColumn("kind", "sort").commit();
        lake.table().updateSchema().addColumn("kind", Types.StringType.get()).commit();

        lake.batchOf(event(1)).appendTo(table);

        assertThat(lake.column("sort")).containsExactly("k1");
        assertThat(lake.column("kind")).containsOnlyNulls();
    }

    @Test
    void aNewRequiredColumnIsAnOutageUntilItIsOptional() throws IOException {
        DeliveryTable table = create(Maker.CHANNEL);
        TestBatch batch = lake.batchOf(event(1));
        lake.table()
                .updateSchema()
                .allowIncompatibleChanges()
                .addRequiredColumn("must", Types.LongType.get())
                .commit();

        assertThatThrownBy(() -> batch.appendTo(table))
                .isExactlyInstanceOf(DestinationException.class)
                .satisfies(failure -> assertThat(Reason.of(failure).summary()).contains("$.must is required"));
        lake.table().updateSchema().makeColumnOptional("must").commit();
        batch.appendTo(table);

        assertThat(lake.column("id")).containsExactly(1L);
    }

    @ParameterizedTest
    @EnumSource(Maker.class)
    void newFilesFollowAChangedPartitionSpec(Maker maker) throws IOException {
        DeliveryTable table = create(maker);
        lake.table().updateSpec().addField("kind").commit();

        lake.batchOf(event(1), event(2)).appendTo(table);

        assertThat(lake.files(".parquet"))
                .map(file -> file.replaceAll(".*/(kind=\\w+)/.*", "$1"))
                .containsExactlyInAnyOrder("kind=k1", "kind=k2");
        assertThat(lake.column("id")).containsExactlyInAnyOrder(1L, 2L);
    }

    @Test
    void ourOwnFailureIsNotTheDestinations() throws IOException {
        DeliveryTable table = create(Maker.USER);
        TestBatch batch = lake.batch(1);
        batch.beforeCommit = () -> {
            throw new IllegalArgumentException("A defect");
        };

        assertThatThrownBy(() -> batch.appendTo(table))
                .satisfies(failure ->
                        assertThat(DestinationException.behind(failure)).isEmpty());
    }

    private DeliveryTable create(Maker maker) throws IOException {
        if (maker == Maker.USER) {
            return lake.createGiven(Map.of());
        }
        OwnTable own =
                new OwnTable(lake.lake, TestLake.NAME, lake.writer, new JsonRows(SCHEMA, "at"), WriteOptions.NONE);
        own.create("uncompressed");
        return own.forAppends();
    }

    private static String event(int id) {
        return "{\"id\": " + id + ", \"kind\": \"k" + id + "\", \"at\": \"2026-03-01T10:00:00Z\"}";
    }
}
