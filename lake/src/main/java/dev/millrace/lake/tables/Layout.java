package dev.millrace.lake.tables;

import dev.millrace.lake.BadRecordException;
import dev.millrace.lake.rows.Row;
import java.nio.ByteBuffer;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;

/** How one attempt makes a table's rows of records, and sorts them into its partitions. It belongs to one thread. */
interface Layout {
    Schema schema();

    PartitionSpec spec();

    /** Throws {@link BadRecordException} if the record does not fit. */
    Row read(ByteBuffer json);

    /** Returns a number that stands for the row's partition. */
    int partitionOf(Row row);

    StructLike partition(int number);
}
