package dev.millrace.store;

import dev.millrace.base.metrics.Readings;

/** Where everything durable lives. Services use nothing else, so they run unchanged on one node or many. */
public interface Store extends AutoCloseable {
    Logs logs();

    State state();

    /** Service time, which the logs stamp records with. */
    ServiceClock clock();

    Cluster cluster();

    /** Describes how the storage itself is doing. Does not block. */
    default void report(Readings readings) {}

    /** Finishes the appends already accepted, then releases the store. */
    @Override
    void close();
}
