package dev.millrace.iceberg.write;

import dev.millrace.base.BadRecordException;
import dev.millrace.iceberg.rows.Row;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** Turns records into rows of a table's current schema, and numbers their partitions. It belongs to one thread. */
public final class TableLayout {
    /** Each partition of a batch costs a file, and an entry in memory until the commit. */
    static final int MAX_PARTITIONS = 50_000;

    private final Function<ByteBuffer, Row> reader;
    private final @Nullable ToIntFunction<Row> hourOf;
    private final PartitionKey key;
    private final Map<PartitionKey, Integer> numbers = new HashMap<>();
    private final List<PartitionKey> partitions = new ArrayList<>();
    private int lastHour;
    private int lastNumber = -1;

    /** {@code hourOf} is null unless the table is partitioned only by an hour. It is faster than Iceberg's transform. */
    public TableLayout(Table table, Function<ByteBuffer, Row> reader, @Nullable ToIntFunction<Row> hourOf) {
        this.reader = reader;
        this.hourOf = hourOf;
        this.key = new PartitionKey(table.spec(), table.schema());
    }

    /** Throws {@link BadRecordException} if the record does not fit. */
    Row read(ByteBuffer json) {
        return reader.apply(json);
    }

    /** Returns the number of the row's partition, or throws {@link BadRecordException} if it cannot have one. */
    int partitionOf(Row row) {
        if (hourOf == null) {
            key.partition(row);
            return numberOfKey();
        }
        int hour = hourOf.applyAsInt(row);
        // Neighbouring records mostly share their hour.
        if (lastNumber < 0 || hour != lastHour) {
            key.set(0, hour);
            lastNumber = numberOfKey();
            lastHour = hour;
        }
        return lastNumber;
    }

    private int numberOfKey() {
        Integer known = numbers.get(key);
        if (known != null) {
            return known;
        }
        // The escaped values become a part of each file's key.
        String path = key.toPath();
        boolean tooLong =
                path.length() > 600 || Stream.of(path.split("/", -1)).anyMatch(folder -> folder.length() > 255);
        if (partitions.size() == MAX_PARTITIONS || (hourOf == null && tooLong)) {
            throw new BadRecordException(
                    BadRecordException.Code.SCHEMA_MISMATCH,
                    hourOf != null
                            ? "The record's batch has 50,000 other hours"
                            : "The record's partition values are too long for a key, or its batch has 50,000 other partitions");
        }
        partitions.add(copyOfKey());
        numbers.put(partitions.get(partitions.size() - 1), partitions.size() - 1);
        return partitions.size() - 1;
    }

    StructLike partition(int number) {
        return partitions.get(number);
    }

    /** Parquet advances a row's buffers on another thread as it writes them, so a stored key needs its own. */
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
