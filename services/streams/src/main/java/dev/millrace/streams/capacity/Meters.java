package dev.millrace.streams.capacity;

import dev.millrace.store.LogId;
import dev.millrace.store.Store;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.PerStream;
import dev.millrace.streams.naming.StreamArn;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The meter of each on-demand stream. Nodes tell each other what they accept, so each meter sees the whole cluster's traffic. */
public final class Meters {
    // Older broadcasts are dropped. A node that was paused would otherwise count all that it missed as one burst.
    private static final long BROADCAST_LIFE_MILLIS = 10_000;

    private final Catalog catalog;
    private final InstantSource clock;
    private final PerStream<TrafficMeter> meters;
    private final Consumer<Traffic> others;

    /** A message between nodes. */
    private record Traffic(long millis, List<OfStream> streams) {}

    private record OfStream(StreamArn arn, LogId log, List<TrafficMeter.Accepted> shards) {}

    public Meters(Catalog catalog, Store store) {
        this.catalog = catalog;
        this.clock = store.clock();
        meters = new PerStream<>(catalog, stream -> new TrafficMeter());
        others = store.cluster().registerBroadcast("traffic", Traffic.class, this::hear);
    }

    public TrafficMeter of(DataStream stream) {
        return meters.of(stream);
    }

    public void sweep() {
        meters.sweep((meter, stream) -> meter.forgetClosedShards(stream.shards()));
    }

    /** Tells the other nodes what this one has accepted since the last call. */
    public void share() {
        List<OfStream> streams = new ArrayList<>();
        meters.sweep((meter, stream) -> streams.add(new OfStream(stream.arn(), stream.log(), meter.takeUnshared())));
        streams.removeIf(stream -> stream.shards().isEmpty());
        if (!streams.isEmpty()) {
            others.accept(new Traffic(clock.millis(), streams));
        }
    }

    private void hear(Traffic traffic) {
        long now = clock.millis();
        if (now - traffic.millis() < BROADCAST_LIFE_MILLIS) {
            for (OfStream busy : traffic.streams()) {
                catalog.find(busy.arn(), busy.log())
                        .ifPresent(stream -> of(stream).addFromElsewhere(busy.shards(), now));
            }
        }
    }
}
