package dev.millrace.delivery.consumer;

import dev.millrace.delivery.source.SourceRecord;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Takes one worker's batches, and the records that the worker gives up. One thread at a time calls it, and it may block.
 *
 * @param <R> the form in which the handler wants a record
 */
public interface BatchHandler<R> {
    /** Returns false to drop a record before it joins a batch. */
    boolean accepts(SourceRecord record);

    /** Copies a record. The record's buffers are valid only during this call. */
    R convert(SourceRecord record);

    /** Returns what a record counts against {@link ConsumerPolicy#maxBytes}. */
    int sizeOf(R record);

    /** Returns the name of a record in the log, such as its sequence number. */
    String nameOf(R record);

    /** Processes a batch. An exception counts as a failure of Millrace's own, and uses up no retry. */
    Result handle(List<R> batch) throws IOException;

    /** Sends records that were given up to the on-failure destination, and returns its name if there is one. */
    Optional<String> report(List<R> records, Failure failure) throws IOException;

    /**
     * What came of a call.
     *
     * @param done how many records at the start of the batch succeeded
     * @param error why the other records did not. It is null if there are none, or if the handler was busy.
     */
    record Result(Outcome outcome, int done, @Nullable WorkerError error) {}

    /** Only {@link #RETURNED} and {@link #FAILED} can use up a retry. */
    enum Outcome {
        /** The handler ran, and said how many records succeeded. */
        RETURNED,
        /** The handler ran, and failed as a whole. */
        FAILED,
        /** The handler could not be reached. The worker backs off. */
        UNAVAILABLE,
        /** The handler is busy with other calls. The worker lets other workers run, and then tries again. */
        BUSY
    }

    /**
     * Why records were given up. Every try at reporting them passes the same value.
     *
     * @param calls how many calls counted against the retries
     * @param lastCallFailed whether the last of these calls was {@link Outcome#FAILED}
     */
    record Failure(Cause cause, int calls, boolean lastCallFailed, UUID id, long millis) {}

    /** Its {@link #toString} appears in reports, metrics and the log. */
    enum Cause {
        RETRIES_EXHAUSTED("RetryAttemptsExhausted"),
        TOO_OLD("RecordAgeExceeded"),
        TOO_LARGE("MaximumPayloadSizeExceeded"),
        /** The report has one empty record, which stands for those that cannot be read back. */
        DAMAGED("StoredDataDamaged");

        private final String label;

        Cause(String label) {
            this.label = label;
        }

        @Override
        public String toString() {
            return label;
        }
    }
}
