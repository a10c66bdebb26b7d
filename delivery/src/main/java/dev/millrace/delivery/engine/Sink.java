package dev.millrace.delivery.engine;

import java.io.IOException;

/**
 * A destination, used by one thread at a time. Any failure is tried again, except an {@link
 * UnusableDestinationException}, which ends the delivery.
 */
public interface Sink {
    /** Makes the destination ready for the first batch. Safe to repeat. */
    void prepare() throws IOException;

    /** Returns once each record is durably there, exactly once, however far earlier attempts at the batch came. */
    void deliver(Batch batch) throws IOException;

    /** Clears away what earlier attempts left unfinished, since the batch will not be tried again. */
    void abandon(Batch batch) throws IOException;
}
