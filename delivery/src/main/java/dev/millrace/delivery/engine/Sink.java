package dev.millrace.delivery.engine;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A destination, used by one thread at a time. Any failure is tried again. */
public interface Sink {
    /** Throws unless the delivery's roles may still do what it does. It does not block. */
    default void requireAllowed() {}

    /**
     * Returns what must stay the same over all attempts at a batch, although the configuration changes. It is stored
     * with the intent.
     *
     * @param earlier what it returned for this batch before, or null for a new one
     */
    default @Nullable String terms(@Nullable String earlier) {
        return null;
    }

    /** Marks the parts that earlier attempts delivered, since the batch is about to get other terms. */
    default void findFinished(Batch batch) throws IOException {}

    /** Returns once each record is durably there, exactly once, however far earlier attempts at the batch came. */
    void deliver(Batch batch) throws IOException;

    /** Clears away what earlier attempts left unfinished, since the batch will not be tried again. */
    void abandon(Batch batch) throws IOException;
}
