package dev.millrace.firehose.columnar;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import software.amazon.awssdk.services.firehose.model.Serializer;

/** Writes the rows of a Hive table as one columnar file. Closing it ends the file, and closes the stream under it. */
public interface RowWriter extends Closeable {
    void write(Object[] row) throws IOException;

    /**
     * Begins a file in the serializer's format.
     *
     * @param memoryBytes caps the row group or stripe, which is held until it is whole
     */
    static RowWriter open(HiveType table, Serializer serializer, OutputStream out, long memoryBytes)
            throws IOException {
        return serializer.parquetSerDe() != null
                ? new ParquetRowWriter(table, serializer.parquetSerDe(), out, memoryBytes)
                : new OrcRowWriter(table, serializer.orcSerDe(), out, memoryBytes);
    }

    /** Throws IllegalArgumentException, with a message for the user, if the options do not suit the table. */
    static void check(HiveType table, Serializer serializer) {
        if (serializer.orcSerDe() != null) {
            OrcRowWriter.check(table, serializer.orcSerDe());
        }
    }
}
