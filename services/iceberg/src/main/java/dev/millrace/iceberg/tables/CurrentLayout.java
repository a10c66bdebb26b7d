package dev.millrace.iceberg.tables;

import dev.millrace.base.BadRecordException;
import dev.millrace.iceberg.rows.Row;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;

/** A table's current schema and partitioning, whatever they are. */
final class CurrentLayout implements Layout {
    private final Schema schema;
    private final PartitionSpec spec;
    private final Function<ByteBuffer, Row> reader;
    private final PartitionKey key;
    private final Map<PartitionKey, Integer> numbers = new HashMap<>();
    private final List<PartitionKey> partitions = new ArrayList<>();

    /** {@code reader} gives rows of the table's current schema. */
    CurrentLayout(Table table, Function<ByteBuffer, Row> reader) {
        this.schema = table.schema();
        this.spec = table.spec();
        this.reader = reader;
        this.key = new PartitionKey(table.spec(), table.schema());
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
        return reader.apply(json);
    }

    @Override
    public int partitionOf(Row row) {
        key.partition(row);
        Integer known = numbers.get(key);
        if (known != null) {
            return known;
        }
        // The values become a part of each file's key, escaped.
        String path = key.toPath();
        if (partitions.size() == MAX_PARTITIONS
                || path.length() > 600
                || Stream.of(path.split("/", -1)).anyMatch(folder -> folder.length() > 255)) {
            throw new BadRecordException(
                    BadRecordException.Code.SCHEMA_MISMATCH,
                    "The record's partition values are too long for a key, or its batch has 50,000 other partitions");
        }
        partitions.add(copyOfKey());
        numbers.put(partitions.get(partitions.size() - 1), partitions.size() - 1);
        return partitions.size() - 1;
    }

    @Override
    public StructLike partition(int number) {
        return partitions.get(number);
    }

    /** Parquet moves a row's buffers as it writes them, on another thread, so a key that is kept must not share one. */
    private PartitionKey copyOfKey() {
        PartitionKey copy = key.copy();
        for (int position = 0; position < copy.size(); position++) {
            if (copy.get(position, Object.class) instanceof ByteBuffer bytes) {
                copy.set(position, bytes.duplicate());
            }
        }
        return copy;
    }
}
