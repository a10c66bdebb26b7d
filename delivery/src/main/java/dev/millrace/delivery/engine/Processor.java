package dev.millrace.delivery.engine;

import dev.millrace.delivery.scheduling.RetryLater;
import java.io.IOException;

/**
 * Work on records that may come out differently each time, such as a user's function. Its output counts only once it is
 * committed together with the positions of its input, so each record has one outcome.
 */
public interface Processor {
    /** When its input is due. It must be by shard. */
    Buffering buffering();

    /** How much of that wait is added to the sink's. */
    long delayMillis();

    /**
     * Gives what becomes of a batch's records to {@code output}. After a {@link RetryLater} it is called again with the
     * same batch and output, and goes on where it was. After any other failure its output is thrown away.
     */
    void process(Batch batch, SpoolWriter output) throws IOException;
}
