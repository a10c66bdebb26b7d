package dev.millrace.iceberg.tables;

import dev.millrace.base.BadRecordException;
import dev.millrace.iceberg.rows.JsonRows;
import dev.millrace.iceberg.rows.Row;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;

/** The layout of a channel's table whose columns and partitioning are as it made them. A partition's number is its hour. */
final class HourlyLayout implements Layout {
    private final JsonRows rows;
    private final Schema schema;
    private final PartitionSpec spec;
    private final Set<Integer> hours = new HashSet<>();

    HourlyLayout(Table table, JsonRows rows) {
        this.rows = rows;
        this.schema = table.schema();
        this.spec = table.spec();
    }

    static boolean isByHourOf(int fieldId, PartitionSpec spec) {
        return spec.fields().size() == 1
                && spec.fields().get(0).sourceId() == fieldId
                && spec.fields().get(0).transform().toString().equals("hour");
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
}
