package dev.millrace.iceberg.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.base.BadRecordException;
import dev.millrace.iceberg.rows.JsonRows;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.junit.jupiter.api.Test;

class TableLayoutTest {
    private final JsonRows rows = new JsonRows(
            "{\"type\": \"object\", \"properties\": {\"at\": {\"type\": \"string\", \"format\": \"date-time\"}}}",
            "at");
    private final TableMetadata table =
            TableMetadata.newTableMetadata(rows.schema(), rows.partitionSpec(), "s3://lake/t", Map.of());
    private final TableLayout layout =
            new TableLayout(new BaseTable(new StaticTableOperations(table, null, null), "t"), rows::read, rows::hourOf);

    @Test
    void aFullBatchRefusesANewHourAndStillTakesItsOwn() {
        IntStream.range(0, TableLayout.MAX_PARTITIONS).forEach(this::partitionOfHour);

        assertThatThrownBy(() -> partitionOfHour(TableLayout.MAX_PARTITIONS))
                .isInstanceOf(BadRecordException.class)
                .hasMessageContaining("50,000 other hours");
        assertThat(partitionOfHour(7)).isEqualTo(7);
    }

    private int partitionOfHour(int hour) {
        String json = "{\"at\": \"" + Instant.ofEpochSecond(3600L * hour) + "\"}";
        return layout.partitionOf(layout.read(ByteBuffer.wrap(json.getBytes(UTF_8))));
    }
}
