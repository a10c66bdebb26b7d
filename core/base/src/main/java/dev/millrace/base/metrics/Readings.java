package dev.millrace.base.metrics;

import dev.millrace.base.Scope;

/**
 * Receives the figures of one scrape. Services keep plain tallies and describe them here when asked, so a call pays
 * for no registry, and a deleted stream leaves no series behind.
 */
public interface Readings {
    /** Returns a view that labels all that it is given. */
    Readings with(String label, String value);

    default Readings in(Scope scope) {
        return with("account", scope.account()).with("region", scope.region());
    }

    /** For a total since the node started. */
    void counter(Metric metric, double total);

    void gauge(Metric metric, double value);

    void timer(Metric metric, Timing timing);
}
