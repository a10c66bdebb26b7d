package dev.millrace.server.metrics;

import dev.millrace.base.metrics.Metric;
import dev.millrace.base.metrics.Readings;
import dev.millrace.base.metrics.Timing;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.concurrent.TimeUnit;

/** Puts readings into a Micrometer registry that lasts for one scrape. */
record Scrape(MeterRegistry registry, Tags labels) implements Readings {
    @Override
    public Readings with(String label, String value) {
        return new Scrape(registry, labels.and(label, value));
    }

    // A meter holds its subject weakly and its function strongly, so the functions keep the values.

    @Override
    public void counter(Metric metric, double total) {
        FunctionCounter.builder(metric.name(), registry, ignored -> total)
                .description(metric.help())
                .tags(labels)
                .register(registry);
    }

    @Override
    public void gauge(Metric metric, double value) {
        Gauge.builder(metric.name(), registry, ignored -> value)
                .description(metric.help())
                .tags(labels)
                .register(registry);
    }

    @Override
    public void timer(Metric metric, Timing timing) {
        FunctionTimer.builder(
                        metric.name(),
                        registry,
                        ignored -> timing.count(),
                        ignored -> timing.seconds(),
                        TimeUnit.SECONDS)
                .description(metric.help())
                .tags(labels)
                .register(registry);
    }
}
