package dev.millrace.streams.capacity;

import dev.millrace.base.ThrottledLog;
import dev.millrace.store.Cluster;
import dev.millrace.store.Store;
import dev.millrace.store.StoreException;
import dev.millrace.store.Transaction;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.Demand;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.limits.Limits;
import dev.millrace.streams.sharding.Boundaries;
import dev.millrace.streams.sharding.HashKey;
import dev.millrace.streams.sharding.Reshard;
import dev.millrace.wire.AwsException;
import java.math.BigInteger;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/**
 * Scales on-demand streams: splits hot shards, keeps room for twice the peak of the last 30 days, and merges the rest.
 *
 * <p>The peak is part of the stream's description, so it outlives a restart.
 */
public final class Autoscaler {
    // A single hot key cannot be spread. Without this limit its shard would be split down to that one hash key.
    private static final BigInteger NARROWEST_TO_SPLIT = HashKey.SPACE.shiftRight(15);

    private final Catalog catalog;
    private final Transitions transitions;
    private final Limits limits;
    private final InstantSource clock;
    private final Duration delay;
    private final Meters meters;
    private final Cluster cluster;
    private final ThrottledLog failures = new ThrottledLog(Autoscaler.class);

    /** A shard is split {@code delay} after it turned hot. */
    public Autoscaler(
            Catalog catalog, Transitions transitions, Meters meters, Limits limits, Store store, Duration delay) {
        this.catalog = catalog;
        this.transitions = transitions;
        this.limits = limits;
        this.clock = store.clock();
        this.cluster = store.cluster();
        this.delay = delay;
        this.meters = meters;
    }

    public void scaleAll() {
        for (DataStream stream : catalog.all()) {
            try {
                if (stream.settings().onDemand() && stream.servesData() && cluster.runs(stream.job())) {
                    recordPeak(stream);
                    catalog.find(stream.arn())
                            .filter(current -> current.status() == StreamStatus.ACTIVE)
                            .ifPresent(this::scale);
                } else if (stream.settings().onDemand() && !cluster.isAlone()) {
                    // Another node scales this stream and has acted on these hot shards. They are dropped, so that this
                    // node does not split them again if it takes over.
                    meters.of(stream).takeHotBy(clock.millis() - delay.toMillis());
                }
            } catch (AwsException changedMeanwhile) {
                // Its owner is changing or deleting the stream. A shard that is still hot will be seen again.
            } catch (StoreException e) {
                failures.error(e.getMessage());
            }
        }
    }

    private void recordPeak(DataStream seen) {
        TrafficMeter.Peak peak = meters.of(seen).takePeak();
        // A peak that fits the minimum size of an on-demand stream is not worth storing.
        if (peak.shards()
                > Math.min(
                        CapacityModes.MIN_ON_DEMAND_SHARDS, seen.shards().open().size())) {
            catalog.update(
                    seen.arn(),
                    (stream, transaction) -> mayChange(stream, seen, transaction)
                            ? stream.with(stream.history()
                                    .withDemand(stream.history().demand().withPeak(peak.shards(), peak.millis())))
                            : stream);
        }
    }

    private void scale(DataStream seen) {
        long now = clock.millis();
        Map<Integer, Long> hot = meters.of(seen).takeHotBy(now - delay.toMillis());
        // After a long jump of the clock, these splits would have been undone already.
        hot.values().removeIf(since -> now - since > Demand.MEMORY.plus(delay).toMillis());
        if (!scaled(seen, hot, now).equals(seen)) {
            transitions.update(
                    seen.arn(),
                    (stream, transaction) -> mayChange(stream, seen, transaction)
                                    && stream.settings().onDemand()
                            ? scaled(stream, hot, now)
                            : stream);
        }
    }

    private boolean mayChange(DataStream stream, DataStream seen, Transaction transaction) {
        return stream.log().equals(seen.log()) && cluster.claim(stream.job(), transaction);
    }

    private DataStream scaled(DataStream stream, Map<Integer, Long> hot, long nowMillis) {
        Demand demand = stream.history().demand();
        int open = stream.shards().open().size();
        int ceiling = Math.max(open, limits.onDemandShards(stream.arn().scope()));
        List<BigInteger> middles = hot.keySet().stream()
                .flatMap(index -> stream.shards().find(index).stream())
                .filter(shard -> !shard.closed() && shard.range().width().compareTo(NARROWEST_TO_SPLIT) >= 0)
                .map(shard -> shard.range().middle())
                .limit(ceiling - open)
                .toList();
        // Growth for a peak happens together with the split of a hot shard, and so after the same delay. A peak that
        // needs more shards always makes at least one shard hot. A restart forgets hot shards, and the stored peak then
        // triggers the growth.
        Demand due = hot.isEmpty() && !delay.isZero() ? demand.peaksBefore(nowMillis - delay.toMillis()) : demand;
        int needed = Math.min(ceiling, due.needed(nowMillis));
        if (!middles.isEmpty() || needed > open) {
            Boundaries grown = stream.shards().boundaries().with(middles).splitTo(needed);
            return planIfRoom(
                    stream,
                    grown,
                    middles.isEmpty()
                            ? demand
                            : demand.holding(grown.count(), Collections.max(hot.values()) + delay.toMillis()));
        }
        int kept = Math.max(
                Math.max(CapacityModes.MIN_ON_DEMAND_SHARDS, stream.settings().warmMibps()), demand.kept(nowMillis));
        return kept < open ? planIfRoom(stream, stream.shards().boundaries().mergedTo(kept), demand) : stream;
    }

    private static DataStream planIfRoom(DataStream stream, Boundaries target, Demand demand) {
        Reshard reshard = Reshard.to(target);
        return stream.hasRoomFor(reshard)
                ? stream.planning(reshard).with(stream.history().withDemand(demand))
                : stream;
    }
}
