package dev.millrace.delivery.spi;

import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.source.SourceRecord;
import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at one slice. The engine calls {@link #write} for each record, then {@link #prepareCommit}, then stores the rejected
 * records in the error output, and then calls {@link #commit}. A commit therefore stands for the whole slice.
 */
public interface BatchWriter extends Closeable {
    /**
     * Returns the result of an earlier attempt that has committed the slice, or null. In the first case the engine does not commit.
     * It may still call {@link #write} to count the records, which must then check each record and write nothing.
     */
    default @Nullable WriteResult earlierCommit() {
        return null;
    }

    /** Announces the part that the next records belong to. */
    default void startPart(Batch.Part part) throws IOException {}

    /** Takes a record, or throws a {@link BadRecordException} without having taken any of it. */
    void write(SourceRecord record) throws IOException;

    /** Frees the memory that writing needed, so that a slow error output does not hold it. */
    default void prepareCommit() throws IOException {}

    /**
     * Returns once the records are durably at the destination. After a failure, they may or may not be there.
     *
     * @param rejected the records that {@link #write} rejected, by error type, for a sink that can store this with its commit
     */
    WriteResult commit(Map<String, Amount> rejected) throws IOException;

    /** Returns what the attempt had achieved when it failed. */
    default WriteResult partialResult() {
        return WriteResult.EMPTY;
    }

    /** Aborts the attempt, unless it has committed. */
    @Override
    default void close() throws IOException {}
}
