package dev.millrace.streams.limits;

import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.PerStream;

/** The throttle of each stream. */
public final class Throttles {
    private final PerStream<StreamThrottle> throttles;

    public Throttles(Catalog catalog, Limits limits) {
        throttles = new PerStream<>(catalog, stream -> new StreamThrottle(stream.arn(), limits.enforced()));
    }

    public StreamThrottle of(DataStream stream) {
        return throttles.of(stream);
    }

    public void sweep() {
        throttles.sweep((throttle, stream) -> throttle.forgetShardsNotIn(stream.shards()));
    }
}
