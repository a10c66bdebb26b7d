package dev.millrace.delivery.engine;

import dev.millrace.base.metrics.Metric;
import dev.millrace.base.metrics.Readings;
import dev.millrace.base.metrics.Timing;
import dev.millrace.delivery.activity.DeliveryActivity;
import java.util.HashMap;
import java.util.Map;

/** The counters of one delivery, with the series of each added up. */
public final class Counters implements Readings {
    private final Map<String, Double> totals = new HashMap<>();

    public static Counters of(DeliveryActivity activity) {
        Counters counters = new Counters();
        activity.describe(counters);
        return counters;
    }

    /** {@code outcome} is a word such as "delivered". */
    public long records(String outcome) {
        return totals.getOrDefault("millrace_delivery_" + outcome + "_records_total", 0.0)
                .longValue();
    }

    @Override
    public Readings with(String label, String value) {
        return this;
    }

    @Override
    public void counter(Metric metric, double total) {
        totals.merge(metric.name(), total, Double::sum);
    }

    @Override
    public void gauge(Metric metric, double value) {}

    @Override
    public void timer(Metric metric, Timing timing) {}
}
