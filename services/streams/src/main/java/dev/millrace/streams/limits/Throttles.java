package dev.millrace.streams.limits;

import dev.millrace.store.LogId;
import dev.millrace.store.Store;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.PerStream;
import dev.millrace.streams.naming.StreamArn;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The throttle of each stream.
 *
 * <p>Each node keeps a full-size copy of every token bucket, and broadcasts what it has taken from it. So a shard's
 * rate holds across nodes, but its burst is available once on each node.
 */
public final class Throttles {
    // Older broadcasts are dropped, because they would be charged without the refills that have paid for them since.
    private static final long BROADCAST_LIFE_MILLIS = 2000;

    private final Catalog catalog;
    private final InstantSource clock;
    private final PerStream<StreamThrottle> throttles;
    private final Consumer<Charges> others;

    /** A message between nodes. */
    private record Charges(long millis, List<OfStream> streams) {}

    private record OfStream(StreamArn arn, LogId log, Map<Integer, long[]> byShard) {}

    public Throttles(Catalog catalog, Limits limits, Store store) {
        this.catalog = catalog;
        this.clock = store.clock();
        throttles = new PerStream<>(catalog, stream -> new StreamThrottle(stream.arn(), limits.enforced()));
        others = store.cluster().registerBroadcast("charges", Charges.class, this::hear);
    }

    public StreamThrottle of(DataStream stream) {
        return throttles.of(stream);
    }

    public void sweep() {
        throttles.sweep((throttle, stream) -> throttle.forgetShardsNotIn(stream.shards()));
    }

    /** Tells the other nodes what this one has admitted since the last call. */
    public void share() {
        List<OfStream> streams = new ArrayList<>();
        throttles.sweep(
                (throttle, stream) -> streams.add(new OfStream(stream.arn(), stream.log(), throttle.takeCharges())));
        streams.removeIf(stream -> stream.byShard().isEmpty());
        if (!streams.isEmpty()) {
            others.accept(new Charges(clock.millis(), streams));
        }
    }

    private void hear(Charges charges) {
        long now = clock.millis();
        if (now - charges.millis() < BROADCAST_LIFE_MILLIS) {
            for (OfStream charged : charges.streams()) {
                catalog.find(charged.arn(), charged.log())
                        .ifPresent(stream -> of(stream).chargeFromElsewhere(charged.byShard(), now));
            }
        }
    }
}
