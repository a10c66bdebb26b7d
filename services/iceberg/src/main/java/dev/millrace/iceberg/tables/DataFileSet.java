package dev.millrace.iceberg.tables;

import dev.millrace.iceberg.rows.Row;
import java.io.IOException;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.parquet.InternalWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * The Parquet files of one attempt, which one thread at a time writes. They are listed straight into a manifest, so their
 * number costs no memory.
 */
final class DataFileSet {
    // Each open file holds a row group in memory.
    static final int ROW_GROUP_BYTES = 32 << 20;

    private static final int ROWS_BETWEEN_SIZE_CHECKS = 1000;

    // With this, Iceberg copies the manifest and fills in the snapshot's id. With none, readers would have to infer
    // it, which PyIceberg 0.11 gets wrong.
    private static final long UNASSIGNED_SNAPSHOT = -1;

    private final Table table;
    private final Layout layout;
    private final Attempt attempt;
    private final TableFailures failures;
    private final long targetBytes;
    private final ManifestWriter<DataFile> manifest;
    private long filesBegun;

    DataFileSet(BaseTable table, Layout layout, Attempt attempt, TableFailures failures) {
        this.table = table;
        this.failures = failures;
        this.attempt = attempt;
        this.layout = layout;
        TableMetadata metadata = table.operations().current();
        this.targetBytes = metadata.propertyAsLong(
                TableProperties.WRITE_TARGET_FILE_SIZE_BYTES, TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT);
        OutputFile listing =
                table.io().newOutputFile(table.operations().metadataFileLocation(attempt.fileName("added.avro")));
        this.manifest = ManifestFiles.write(metadata.formatVersion(), layout.spec(), listing, UNASSIGNED_SNAPSHOT);
    }

    /** The files of one partition: a single one, unless it reaches the table's target size. */
    final class Partition {
        private final StructLike partition;
        private @Nullable DataWriter<Row> file;
        private long rows;
        private long recordBytes;
        private long largestRecordBytes;

        Partition(int number) {
            partition = layout.partition(number);
        }

        void write(Row row, int bytes) throws IOException {
            if (file == null) {
                file = failures.bySettingsWithPartitions(() -> begin(partition));
            }
            file.write(row);
            recordBytes += bytes;
            largestRecordBytes = Math.max(largestRecordBytes, bytes);
            if (++rows % ROWS_BETWEEN_SIZE_CHECKS == 0 && file.length() >= targetBytes) {
                finish();
            }
        }

        /** Until a file ends, Parquet keeps the least and the greatest value of each row group, however large. */
        long pinnedBytes() {
            return recordBytes / ROW_GROUP_BYTES * 2 * largestRecordBytes;
        }

        void finish() throws IOException {
            recordBytes = 0;
            largestRecordBytes = 0;
            if (file != null) {
                file.close();
                manifest.add(file.toDataFile());

                file = null;
            }
        }
    }

    void addTo(AppendFiles append) throws IOException {
        manifest.close();
        append.appendManifest(manifest.toManifestFile());
        table.io().deleteFile(manifest.toManifestFile().path());
    }

    private DataWriter<Row> begin(StructLike partition) throws IOException {
        PartitionSpec spec = layout.spec();
        String name = attempt.fileName(filesBegun++ + ".parquet");
        String location = spec.isUnpartitioned()
                ? table.locationProvider().newDataLocation(name)
                : table.locationProvider().newDataLocation(spec, partition, name);
        return Parquet.writeData(table.io().newOutputFile(location))
                .forTable(table)
                .schema(layout.schema())
                // Several files are open at once, so no table's own setting may make their row groups larger.
                .set(
                        TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
                        Integer.toString(Math.min(
                                ROW_GROUP_BYTES,
                                PropertyUtil.propertyAsInt(
                                        table.properties(),
                                        TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
                                        Integer.MAX_VALUE))))
                // Otherwise Parquet looks only every hundred rows, which may inflate to a gigabyte.
                .set("write.parquet.row-group-size-track-uncompressed", "true")
                .withSpec(spec)
                .withPartition(spec.isUnpartitioned() ? null : partition)
                .createWriterFunc(InternalWriter::createWriter)
                .build();
    }
}
