package dev.millrace.bench.delivery;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.parquet.Parquet;

/** Iceberg's generic Parquet writer on one thread, fed rows that are ready. It parses nothing and syncs nothing. */
final class ParquetBaseline {
    // About what one batch of a channel holds.
    private static final int ROWS_PER_FILE = 600_000;

    private ParquetBaseline() {}

    static double rowsPerSecond(List<Record> rows, Path file, Duration duration) throws IOException {
        long startNanos = System.nanoTime();
        long written = 0;
        while (System.nanoTime() - startNanos < duration.toNanos()) {
            try (FileAppender<Record> parquet = Parquet.write(org.apache.iceberg.Files.localOutput(file.toFile()))
                    .schema(Events.COLUMNS)
                    .set(TableProperties.PARQUET_COMPRESSION, "zstd")
                    .createWriterFunc(GenericParquetWriter::create)
                    .overwrite()
                    .build()) {
                for (int row = 0; row < ROWS_PER_FILE; row++) {
                    parquet.add(rows.get(row % rows.size()));
                }
            }
            written += ROWS_PER_FILE;
        }
        return written * 1e9 / (System.nanoTime() - startNanos);
    }
}
