package dev.millrace.base.metrics;

import dev.millrace.base.Scope;

/**
 * Receives the values of one scrape. Services keep plain counters and report them here on request. So a call does not
 * pay for a registry, and a deleted stream leaves no series behind.
 */
public interface Readings {
    /** Returns a view that adds a label to every value. */
    Readings with(String label, String value);

    default Readings in(Scope scope) {
        return with("account", scope.account()).with("region", scope.region());
    }

    /** For a total since the node started. */
    void counter(Metric metric, double total);

    void gauge(Metric metric, double value);

    void timer(Metric metric, Timing timing);
}
