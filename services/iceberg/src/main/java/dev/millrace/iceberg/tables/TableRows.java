package dev.millrace.iceberg.tables;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.StreamSupport;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.parquet.Parquet;

/** Reads a table's first rows, for the demo and for tests. It ignores delete files. */
public final class TableRows {
    private TableRows() {}

    public static List<Record> first(long count, Table table) throws IOException {
        List<Record> rows = new ArrayList<>();
        try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
            for (FileScanTask task : tasks) {
                if (rows.size() < count) {
                    try (CloseableIterable<Record> file = Parquet.read(
                                    table.io().newInputFile(task.file()))
                            .project(table.schema())
                            .createReaderFunc(columns -> GenericParquetReaders.buildReader(table.schema(), columns))
                            .build()) {
                        StreamSupport.stream(file.spliterator(), false)
                                .limit(count - rows.size())
                                .forEach(rows::add);
                    }
                }
            }
        }
        return rows;
    }
}
