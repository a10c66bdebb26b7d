package dev.millrace.lake.tables;

import dev.millrace.lake.rows.JsonRows;
import dev.millrace.lake.rows.Row;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.iceberg.AppendFiles;
import org.jspecify.annotations.Nullable;

/**
 * Sorts a batch's rows into one file for each hour, in bounded memory. The first few hours are written as their rows
 * come. The records of any others are set aside, and then written one hour at a time.
 */
final class HourlyWriter implements Closeable {
    private static final int OPEN_HOURS = 4;
    // Only records of megabytes that came compressed get this far.
    private static final long MAX_PINNED_BYTES = 96 << 20;

    private final DataFileSet files;
    private final JsonRows rows;
    private final Path scratch;
    private final Map<Integer, DataFileSet.Hour> open = new LinkedHashMap<>();
    private @Nullable Spill spill;

    HourlyWriter(DataFileSet files, JsonRows rows, Path scratch) {
        this.files = files;
        this.rows = rows;
        this.scratch = scratch;
    }

    /** The row must be what the record was read as. */
    void add(Row row, ByteBuffer record) throws IOException {
        int hour = rows.hourOf(row);
        if (open.size() < OPEN_HOURS || open.containsKey(hour)) {
            write(hour, row, record.remaining());
            return;
        }
        if (spill == null) {
            spill = new Spill(scratch);
        }
        spill.add(hour, record);
    }

    /** {@code betweenFiles} may throw, to give up. */
    void finishInto(AppendFiles append, Runnable betweenFiles) throws IOException {
        if (spill != null) {
            spill.forEach((hour, record) -> {
                if (!open.containsKey(hour)) {
                    finishOpenHours();
                    betweenFiles.run();
                }
                write(hour, rows.read(record), record.remaining());
            });
        }
        finishOpenHours();
        files.addTo(append);
    }

    private void write(int hour, Row row, int recordBytes) throws IOException {
        DataFileSet.Hour file = open.computeIfAbsent(hour, first -> files.new Hour(first));
        file.write(row, recordBytes);
        if (file.pinnedBytes() * open.size() > MAX_PINNED_BYTES) {
            file.finish();
        }
    }

    private void finishOpenHours() throws IOException {
        for (DataFileSet.Hour hour : open.values()) {
            hour.finish();
        }
        open.clear();
    }

    @Override
    public void close() throws IOException {
        if (spill != null) {
            spill.close();
        }
    }
}
