package dev.millrace.server.metrics;

import dev.millrace.access.Actor;
import dev.millrace.base.Scope;
import dev.millrace.base.metrics.Readings;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Predicate;

/**
 * Serves the metrics of the caller's account in Prometheus's text format. The operator's account gets the metrics of
 * every account, and those of the node.
 */
public record MetricsPage(NodeMetrics node, StreamActivities streams, DeliveryMetrics deliveries, Executor threads) {
    private static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    public CompletionStage<Response> serve(Actor caller, Request request) {
        return CompletableFuture.supplyAsync(
                () -> request.respond(200, CONTENT_TYPE, body -> scrape(caller, body)), threads);
    }

    private void scrape(Actor caller, OutputStream body) {
        boolean isOperator = caller.isOf(caller.access().operatorAccount());
        Predicate<Scope> visible = scope -> isOperator || caller.isOf(scope.account());
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        try {
            Readings readings = new Scrape(registry, Tags.empty());
            streams.describe(visible, readings);
            deliveries.describe(visible, readings);
            if (isOperator) {
                node.describe(readings);
                deliveries.describeNode(readings);
                new JvmMemoryMetrics().bindTo(registry);
                new FileDescriptorMetrics().bindTo(registry);
                new UptimeMetrics().bindTo(registry);
            }
            registry.scrape(body, CONTENT_TYPE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            registry.close();
        }
    }
}
