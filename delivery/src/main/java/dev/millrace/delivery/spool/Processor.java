package dev.millrace.delivery.spool;

import dev.millrace.delivery.activity.BatchProgress;
import dev.millrace.delivery.activity.ProcessingActivity;
import dev.millrace.delivery.checkpoint.Buffering;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.Batch;
import java.io.IOException;
import java.util.List;

/**
 * Work on records that may come out differently each time, such as a user's function. Its output counts only once it is committed
 * together with the offsets of its input, so each record has one outcome.
 */
public interface Processor {
    /** Takes the records of one part. */
    interface Visitor {
        /** A failure to write may leave it as an {@link UncheckedIOException}. */
        void visit(SourceRecord record);

        /** See {@link RecordVisitor#visitDamage}. */
        void visitDamage(SourceRecord place, String reason);
    }

    /** A batch of the source's records. */
    interface Input {
        BatchProgress progress();

        List<Batch.Part> parts();

        void read(Batch.Part part, Visitor visitor) throws IOException;

        ProcessingActivity activity();

        /** Returns false once a deletion has waited long enough. A failure should then send records to the error output. */
        boolean mayRetry();

        void checkNotCancelled();
    }

    /** Says when its input is due. */
    Buffering.PerShard buffering();

    /** Returns how much of that wait is added to the wait for the destination. */
    long delayMillis();

    /**
     * Writes what becomes of a batch's records to the spool. After a {@link RetryLater} it is called again with the same batch and
     * the same output, and goes on where it stopped. After any other failure its output is thrown away.
     */
    void process(Input input, SpoolWriter output) throws IOException;
}
