package dev.millrace.server.metrics;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Scope;
import dev.millrace.base.metrics.Metric;
import dev.millrace.base.metrics.Readings;
import dev.millrace.console.status.DeliveryMonitor;
import dev.millrace.console.status.DeliverySummary;
import dev.millrace.delivery.activity.DeliveryActivities;
import dev.millrace.delivery.activity.DeliveryActivity;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.delivery.scheduling.LastError;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.RegionalLimits;
import dev.millrace.firehose.output.BufferKind;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.store.Cluster;
import dev.millrace.streams.limits.Limits;
import java.time.InstantSource;
import java.util.function.Predicate;

/**
 * This node's metrics of deliveries. Each node has its own totals, and the node that runs a delivery also reports its
 * lag and its errors.
 */
public record DeliveryMetrics(
        DeliveryMonitor deliveries,
        DeliveryActivities activities,
        Cluster cluster,
        InstantSource clock,
        Limits limits) {
    private static final Metric FRESHNESS =
            new Metric("millrace_delivery_freshness_seconds", "Age of the oldest record that is not delivered, or 0.");
    private static final Metric BUFFER = new Metric(
            "millrace_delivery_buffer_seconds",
            "How long the settings let a record wait. A disabled trigger has none.");
    private static final Metric FAILING =
            new Metric("millrace_delivery_failing", "1 if the last attempt failed, or none can succeed.");
    private static final Metric FAILURES =
            new Metric("millrace_delivery_failed_attempts_total", "Attempts that failed.");
    private static final Metric PARTITIONS =
            new Metric("millrace_firehose_active_partitions", "Dynamic partitions with records waiting.");
    private static final Metric LIMIT =
            new Metric("millrace_firehose_limit_per_second", "What Direct PUT takes in a second.");

    /** Reports the metrics of the visible deliveries. May block. */
    public void describe(Predicate<Scope> visible, Readings readings) {
        for (DeliverySummary delivery : deliveries.all()) {
            if (visible.test(delivery.scope())) {
                describe(delivery, readings.in(delivery.scope()).with("name", delivery.name()));
            }
        }
    }

    /** Describes what only the operator's account may see. */
    public void describeNode(Readings readings) {
        activities.describe(readings);
    }

    private void describe(DeliverySummary delivery, Readings named) {
        StreamReference source = delivery.source();
        Readings readings = named.with("kind", delivery.kind().label())
                .with("destination", delivery.destination())
                .with("stream", source == null ? "" : source.stream().name());
        DeliveryActivity activity = activities.of(delivery.id());
        activity.describe(readings);
        if (delivery.kind() == DeliverySummary.Kind.FIREHOSE) {
            describeFirehose(requireNonNull(delivery.firehose()), activity, named);
        }
        if (cluster.runs(delivery.job())) {
            describeLag(delivery, readings, named);
        }
    }

    private void describeLag(DeliverySummary delivery, Readings readings, Readings named) {
        DeliveryMonitor.RuntimeState runtime = deliveries.localRuntimeState(delivery);
        LastError lastError = runtime.lastError();
        readings.gauge(FAILING, lastError != null && lastError.lasts() ? 1 : 0);
        readings.counter(FAILURES, lastError == null ? 0 : (double) lastError.failedSteps());
        if (!delivery.paused()) {
            readings.gauge(BUFFER, delivery.waitMillis() / 1000.0);
        }
        deliveries.lagOf(delivery, runtime).ifPresent(lag -> {
            readings.gauge(FRESHNESS, DeliveryMonitor.freshnessMillis(lag, clock.millis()) / 1000.0);
            if (delivery.kind() == DeliverySummary.Kind.FIREHOSE) {
                named.gauge(PARTITIONS, (double) lag.buffers().stream()
                        .filter(BufferKind.PARTITION::includes)
                        .distinct()
                        .count());
            }
        });
    }

    private void describeFirehose(DeliveryStream stream, DeliveryActivity activity, Readings readings) {
        if (Processors.of(stream.destination()).needPipeline()) {
            activity.processing().describe(readings);
        }
        if (stream.takesPuts()) {
            activity.describePuts(readings);
        }
        if (stream.takesPuts() && limits.enforced()) {
            RegionalLimits.Rates rates =
                    RegionalLimits.ratesIn(stream.arn().scope().region());
            readings.with("of", "bytes").gauge(LIMIT, rates.bytes());
            readings.with("of", "records").gauge(LIMIT, rates.records());
            readings.with("of", "requests").gauge(LIMIT, rates.requests());
        }
    }
}
