package dev.millrace.iceberg.tables;

import dev.millrace.base.spill.PartitionedSpill;
import dev.millrace.iceberg.rows.Row;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.iceberg.AppendFiles;

/**
 * Sorts a batch's rows into one file for each partition, in bounded memory. The first few partitions are written as their rows
 * come. The records of any others are set aside, and then written one partition at a time.
 */
final class PartitionedWriter implements Closeable {
    private static final int OPEN_PARTITIONS = 4;
    private static final ByteBuffer NO_KEY = ByteBuffer.allocate(0);
    // Only records of megabytes that came compressed get this far.
    private static final long MAX_PINNED_BYTES = 96 << 20;

    private final DataFileSet files;
    private final Layout layout;

    private final Map<Integer, DataFileSet.Partition> open = new LinkedHashMap<>();
    private final PartitionedSpill setAside;
    private final WriteBehind writes = new WriteBehind();
    private final RowHeap rowHeap;

    PartitionedWriter(DataFileSet files, Layout layout, Path scratch) {
        this.files = files;
        this.layout = layout;
        this.setAside = new PartitionedSpill(scratch);
        this.rowHeap = RowHeap.of(layout.schema());
    }

    void add(ByteBuffer record) throws IOException {
        Row row = layout.read(record);
        int partition = layout.partitionOf(row);
        if (open.size() < OPEN_PARTITIONS || open.containsKey(partition)) {
            write(partition, row, record.remaining());
        } else {
            setAside.add(partition, NO_KEY, record);
        }
    }

    

    /** {@code betweenFiles} may throw, to give up. */
    void finishInto(AppendFiles append, Runnable betweenFiles) throws IOException {
        for (long partition : setAside.numbers()) {
            finishOpen();
            betweenFiles.run();
            setAside.forEach(
                    partition, (key, record) -> write((int) partition, layout.read(record), record.remaining()));
        }
        finishOpen();
        files.addTo(append);
    }

    private void write(int partition, Row row, int recordBytes) throws IOException {
        DataFileSet.Partition file = open.computeIfAbsent(partition, first -> files.new Partition(first));
        int openFiles = open.size();
        writes.add(
                () -> {
                    file.write(row, recordBytes);
                    if (file.pinnedBytes() * openFiles > MAX_PINNED_BYTES) {
                        file.finish();
                    }
                },
                rowHeap.bytesFor(recordBytes));
    }

    private void finishOpen() throws IOException {
        writes.finish();
        for (DataFileSet.Partition partition : open.values()) {
            partition.finish();
        }
        open.clear();
    }

    @Override
    public void close() throws IOException {
        writes.close();
        setAside.close();
    }
}
