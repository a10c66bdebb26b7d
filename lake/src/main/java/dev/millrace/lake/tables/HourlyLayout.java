package dev.millrace.lake.tables;

import dev.millrace.lake.BadRecordException;
import dev.millrace.lake.UnusableDestinationException;
import dev.millrace.lake.rows.JsonRows;
import dev.millrace.lake.rows.Row;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** The layout of a table that a channel has made from a JSON Schema. A partition's number is its hour. */
final class HourlyLayout implements Layout {
    private final JsonRows rows;
    private final Schema schema;
    private final PartitionSpec spec;
    private final Set<Integer> hours = new HashSet<>();

    HourlyLayout(Table table, JsonRows rows) throws IOException {
        this.rows = rows;
        this.schema = withIdsOf(table, rows.schema());
        this.spec = hourlySpecOf(table, schema.findField(rows.partitionColumn()));
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public PartitionSpec spec() {
        return spec;
    }

    @Override
    public Row read(ByteBuffer json) {
        return rows.read(json);
    }

    @Override
    public int partitionOf(Row row) {
        int hour = rows.hourOf(row);
        if (hours.add(hour) && hours.size() > MAX_PARTITIONS) {
            hours.remove(hour);
            throw new BadRecordException(
                    BadRecordException.Code.SCHEMA_MISMATCH, "The record's batch has 50,000 other hours");
        }
        return hour;
    }

    @Override
    public StructLike partition(int hour) {
        Row partition = new Row(1);
        partition.set(0, hour);
        return partition;
    }

    /** Another engine may have added optional columns. Any other change leaves no place for the rows. */
    private static Schema withIdsOf(Table table, Schema ours) throws IOException {
        try {
            Schema schema = TypeUtil.reassignIds(ours, table.schema());
            TypeUtil.validateWriteSchema(table.schema(), schema, true, false);
            return schema;
        } catch (IllegalArgumentException e) {
            throw new UnusableDestinationException("The table's columns have changed: " + e.getMessage());
        }
    }

    private static PartitionSpec hourlySpecOf(Table table, Types.NestedField column) throws IOException {
        return table.specs().values().stream()
                .filter(spec -> spec.fields().size() == 1
                        && spec.fields().get(0).sourceId() == column.fieldId()
                        && spec.fields().get(0).transform().toString().equals("hour"))
                .findAny()
                .orElseThrow(() -> new UnusableDestinationException(
                        "The table is no longer partitioned by the hour of " + column.name()));
    }
}
