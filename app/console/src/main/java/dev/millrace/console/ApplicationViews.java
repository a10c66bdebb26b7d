package dev.millrace.console;

import dev.millrace.access.keys.KeyException;
import dev.millrace.base.Scope;
import dev.millrace.companions.leases.Application;
import dev.millrace.companions.leases.LeaseService;
import dev.millrace.console.routing.Viewer;
import dev.millrace.store.DamagedDataException;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.sharding.SequenceNumber;
import dev.millrace.wire.Permission;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What the console shows of KCL applications, from their lease tables. May block. */
record ApplicationViews(LeaseService leases, StreamViews streams, Logs logs, InstantSource clock) {
    /**
     * @param streams those that its checkpoints show it to read
     * @param lagMillis the age of the oldest record past any checkpoint, or null if that cannot be told
     */
    record Summary(
            String region,
            String name,
            List<String> streams,
            int leases,
            long workers,
            long unowned,
            @Nullable Long lagMillis) {}

    /** An epoch belongs to one shard in an account and region, so a sequence number identifies its stream. */
    private record Origin(Scope scope, int shard, long epoch) {}

    List<Summary> all(Viewer viewer) {
        List<Application> applications = leases.applications(
                viewer.actor().account(), table -> viewer.may(Permission.on("dynamodb:Scan", table)));
        Map<Origin, DataStream> origins = new HashMap<>();
        for (DataStream stream : applications.isEmpty() ? List.<DataStream>of() : streams.visibleTo(viewer)) {
            stream.shards()
                    .all()
                    .forEach(shard ->
                            origins.put(new Origin(stream.arn().scope(), shard.index(), shard.epoch()), stream));
        }
        return applications.stream()
                .map(application -> summaryOf(application, origins))
                .toList();
    }

    private Summary summaryOf(Application application, Map<Origin, DataStream> origins) {
        Scope scope = application.table().scope();
        List<Application.Lease> open = application.leases().stream()
                .filter(lease -> !lease.checkpoint().equals("SHARD_END"))
                .toList();
        Map<LogId, DataStream> read = new LinkedHashMap<>();
        List<Optional<Long>> lags = new ArrayList<>();
        for (Application.Lease lease : open) {
            numberOf(lease).ifPresent(number -> {
                DataStream stream = origins.get(new Origin(scope, number.shard(), number.epoch()));
                if (stream != null) {
                    read.put(stream.log(), stream);
                    lags.add(ageAt(stream, number.shard(), number.startPosition(true)));
                }
            });
        }
        // A lease without a checkpoint names no stream. If the application reads only one stream, the lease must belong
        // to that one.
        for (Application.Lease lease : read.size() == 1 ? open : List.<Application.Lease>of()) {
            DataStream stream = read.values().iterator().next();
            if (lease.checkpoint().equals("TRIM_HORIZON")) {
                stream.shards().find(lease.shardId()).ifPresent(shard -> lags.add(ageAt(stream, shard.index(), 0)));
            }
        }
        return new Summary(
                scope.region(),
                application.name(),
                read.values().stream().map(stream -> stream.arn().name()).toList(),
                open.size(),
                open.stream()
                        .map(Application.Lease::owner)
                        .filter(Objects::nonNull)
                        .distinct()
                        .count(),
                open.stream().filter(lease -> lease.owner() == null).count(),
                lags.contains(Optional.empty())
                        ? null
                        : lags.stream()
                                .map(Optional::orElseThrow)
                                .max(Long::compare)
                                .orElse(null));
    }

    private static Optional<SequenceNumber> numberOf(Application.Lease lease) {
        return lease.checkpoint().matches("\\d{1,129}") ? SequenceNumber.parse(lease.checkpoint()) : Optional.empty();
    }

    private Optional<Long> ageAt(DataStream stream, int shard, long position) {
        long now = clock.millis();
        AtomicLong arrival = new AtomicLong(now);
        try {
            logs.read(stream.log(), shard, position, stream.horizon(now), (at, millis, dataKey, key, data) -> {
                arrival.set(millis);
                return false;
            });
        } catch (NoSuchLogException | DamagedDataException | KeyException e) {
            // One unreadable shard must not fail the whole list.
            return Optional.empty();
        }
        return Optional.of(Math.max(0, now - arrival.get()));
    }
}
