package dev.millrace.iceberg.tables;

import dev.millrace.base.BadRecordException;
import dev.millrace.iceberg.rows.Row;
import java.nio.ByteBuffer;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;

/**
 * How one attempt makes a table's rows of records, and sorts them into its partitions. It belongs to one thread, but any
 * may ask for its schema and spec.
 */
interface Layout {
    /** Each partition of a batch costs a file, and an entry in memory until the commit. */
    int MAX_PARTITIONS = 50_000;

    Schema schema();

    PartitionSpec spec();

    /** Throws {@link BadRecordException} if the record does not fit. */
    Row read(ByteBuffer json);

    /** Returns a number that stands for the row's partition, or throws {@link BadRecordException} if it can have none. */
    int partitionOf(Row row);

    StructLike partition(int number);
}
