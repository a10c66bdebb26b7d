package dev.millrace.delivery.reader;

import dev.millrace.delivery.spi.Batch;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;

/** Streams the parts of one batch from the source or from the spool. Several threads may read different parts at once. */
public interface PartReader extends Closeable {
    /** Returns the parts that are not known to be delivered. */
    List<Batch.Part> parts();

    /** Every call gives the same records in the same order, unless the source has let some expire. */
    void read(List<Batch.Part> parts, RecordVisitor visitor) throws IOException;

    @Override
    default void close() throws IOException {}
}
