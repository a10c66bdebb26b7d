package dev.millrace.bench.load;

import java.util.concurrent.CompletableFuture;

/** A driver's connections for one run. Closing the client closes them. */
public interface Client extends AutoCloseable {
    Connection connect();

    @Override
    void close();

    /** Carries one call at a time, which any thread may start. A future fails only when the run must end. */
    interface Connection {
        /** Sends the next of the puts that the client was given. */
        CompletableFuture<Outcome> put();

        /** A refused call gives a page that leads to the same iterator. */
        CompletableFuture<Page> getRecords(String iterator);
    }
}
