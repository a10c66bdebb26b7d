package dev.millrace.lake.tables;

import dev.millrace.lake.UnusableDestinationException;
import dev.millrace.lake.rows.JsonRows;
import dev.millrace.lake.rows.Row;
import java.io.IOException;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.parquet.InternalWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The Parquet files of one attempt. They are listed straight into a manifest, so their number costs no memory. */
final class DataFileSet {
    private static final int ROWS_BETWEEN_SIZE_CHECKS = 1000;

    // With this, Iceberg copies the manifest and fills in the snapshot's id. With none, readers would have to infer
    // it, which PyIceberg 0.11 gets wrong.
    private static final long UNASSIGNED_SNAPSHOT = -1;

    private final Table table;
    private final Schema schema;
    private final PartitionSpec spec;
    private final Attempt attempt;
    private final long targetBytes;
    private final ManifestWriter<DataFile> manifest;
    private long filesBegun;

    DataFileSet(BaseTable table, JsonRows rows, Attempt attempt) {
        this.table = table;
        this.attempt = attempt;
        this.schema = withIdsOf(table, rows.schema());
        this.spec = hourlySpecOf(table, schema.findField(rows.partitionColumn()));
        TableMetadata metadata = table.operations().current();
        this.targetBytes = metadata.propertyAsLong(
                TableProperties.WRITE_TARGET_FILE_SIZE_BYTES, TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT);
        OutputFile listing =
                table.io().newOutputFile(table.operations().metadataFileLocation(attempt.fileName("added.avro")));
        this.manifest = ManifestFiles.write(metadata.formatVersion(), spec, listing, UNASSIGNED_SNAPSHOT);
    }

    /** The files of one hour: a single one, unless it reaches the table's target size. */
    final class Hour {
        private final Row partition = new Row(1);
        private @Nullable DataWriter<Row> file;
        private long rows;
        private long recordBytes;
        private long largestRecordBytes;

        Hour(int hour) {
            partition.set(0, hour);
        }

        void write(Row row, int bytes) throws IOException {
            if (file == null) {
                file = begin(partition);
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
            return recordBytes / DeliveryTable.ROW_GROUP_BYTES * 2 * largestRecordBytes;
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

    private DataWriter<Row> begin(Row partition) throws IOException {
        String location =
                table.locationProvider().newDataLocation(spec, partition, attempt.fileName(filesBegun++ + ".parquet"));
        return Parquet.writeData(table.io().newOutputFile(location))
                .forTable(table)
                .schema(schema)
                .withSpec(spec)
                .withPartition(partition)
                .createWriterFunc(InternalWriter::createWriter)
                .build();
    }

    /** Another engine may have added optional columns. Any other change leaves no place for the rows. */
    private static Schema withIdsOf(Table table, Schema ours) {
        try {
            Schema schema = TypeUtil.reassignIds(ours, table.schema());
            TypeUtil.validateWriteSchema(table.schema(), schema, true, false);
            return schema;
        } catch (IllegalArgumentException e) {
            throw new UnusableDestinationException("The table's columns have changed: " + e.getMessage());
        }
    }

    private static PartitionSpec hourlySpecOf(Table table, Types.NestedField column) {
        return table.specs().values().stream()
                .filter(spec -> spec.fields().size() == 1
                        && spec.fields().get(0).sourceId() == column.fieldId()
                        && spec.fields().get(0).transform().toString().equals("hour"))
                .findAny()
                .orElseThrow(() -> new UnusableDestinationException(
                        "The table is no longer partitioned by the hour of " + column.name()));
    }
}
