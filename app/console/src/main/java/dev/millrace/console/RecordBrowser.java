package dev.millrace.console;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.console.routing.Viewer;
import dev.millrace.store.DamagedDataException;
import dev.millrace.store.Logs;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.SequenceNumber;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.AwsException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToLongFunction;

/**
 * Pages through the records of one shard or of all, in the order of their arrival. May block.
 *
 * <p>It does not count as a consumer: it uses none of a shard's read limit, and appears in no metric.
 */
record RecordBrowser(Catalog catalog, EncryptingStore store, Payloads payloads) {
    private static final int PAGE_RECORDS = 50;
    private static final Comparator<Place> IN_ORDER =
            comparingLong(Place::millis).thenComparingInt(Place::shard).thenComparingLong(Place::position);

    /** {@code cursor} continues after the last record, and {@code damage} describes the data that had to be skipped. */
    record Page(List<Row> records, String cursor, boolean more, List<String> damage) {}

    record Row(int shard, String sequenceNumber, long arrivalMillis, String key, Payloads.Payload data) {}

    private record Place(long millis, int shard, long position) {}

    /** The query has a {@code cursor}, a {@code sequence} number, or {@code from}: oldest, latest, or milliseconds. */
    Page read(Viewer viewer, Query query) {
        StreamArn arn = query.streamOf(viewer.actor());
        Logs logs = store.logsReadBy(viewer.require(Viewer.toRead(arn)));
        DataStream stream = catalog.require(arn);
        stream.requireServing();
        Reading reading = new Reading(viewer, logs, stream, store.clock().millis());
        return reading.page(reading.startOf(query));
    }

    private final class Reading {
        private final Viewer viewer;
        private final Logs logs;
        private final DataStream stream;
        private final long nowMillis;
        private final List<String> damage = new ArrayList<>();

        Reading(Viewer viewer, Logs logs, DataStream stream, long nowMillis) {
            this.viewer = viewer;
            this.logs = logs;
            this.stream = stream;
            this.nowMillis = nowMillis;
        }

        /**
         * Returns a position for each shard. A shard that the cursor does not know is new, and starts at its first
         * record.
         */
        Map<Integer, Long> startOf(Query query) {
            List<StreamShard> shards = query.find("shard")
                    .map(id -> List.of(stream.findShard(id, nowMillis)
                            .orElseThrow(() -> KinesisErrors.shardNotFound(stream.arn(), id))))
                    .orElse(stream.shards().all());
            List<Integer> indexes = shards.stream().map(StreamShard::index).toList();
            ToLongFunction<Integer> start;
            if (query.find("cursor").isPresent()) {
                Map<Integer, Long> known = query.parsed("cursor", RecordBrowser::parseCursor);
                if (query.find("sequence").isPresent()) {
                    // The pages after a search by sequence number stay in that number's shard.
                    indexes = indexes.stream().filter(known::containsKey).toList();
                }
                start = shard -> known.getOrDefault(shard, 0L);
            } else if (query.find("sequence").isPresent()) {
                SequenceNumber number = query.parsed("sequence", digits -> numberIn(shards, digits));
                return new TreeMap<>(Map.of(number.shard(), number.startPosition(false)));
            } else if (query.text("from").equals("latest")) {
                return new TreeMap<>(logs.ends(stream.log(), indexes));
            } else if (query.text("from").equals("oldest")) {
                start = shard -> 0;
            } else {
                long millis = query.parsed("from", Long::parseLong);
                start = shard -> logs.positionAt(stream.log(), shard, millis);
            }
            return new TreeMap<>(indexes.stream().collect(toMap(shard -> shard, start::applyAsLong)));
        }

        /** A first pass finds the earliest records and keeps none of their data, however many shards there are. */
        Page page(Map<Integer, Long> positions) {
            PriorityQueue<Place> earliest = new PriorityQueue<>(IN_ORDER.reversed());
            Map<Integer, Long> ends = logs.ends(stream.log(), positions.keySet());
            positions.replaceAll(
                    (shard, from) -> from < requireNonNull(ends.get(shard)) ? search(shard, from, earliest) : from);
            boolean more = earliest.size() > PAGE_RECORDS;
            if (more) {
                earliest.remove();
            }
            Map<Place, Row> rows = new TreeMap<>(IN_ORDER);
            earliest.stream().sorted(IN_ORDER).collect(groupingBy(Place::shard)).forEach((shard, places) -> {
                fetch(shard, places, rows);
                positions.put(shard, places.get(places.size() - 1).position() + 1);
            });
            return new Page(
                    List.copyOf(rows.values()),
                    positions.entrySet().stream()
                            .map(shard -> shard.getKey() + "_" + shard.getValue())
                            .collect(joining("-")),
                    more,
                    damage);
        }

        /** Returns where the shard's readable records begin. */
        private long search(int shard, long from, PriorityQueue<Place> earliest) {
            // Nodes' clocks differ, and a shard's records must stay in their order.
            AtomicLong latest = new AtomicLong(Long.MIN_VALUE);
            try {
                store.logs()
                        .read(
                                stream.log(),
                                shard,
                                from,
                                stream.horizon(nowMillis),
                                (position, millis, dataKey, key, data) -> {
                                    Place place =
                                            new Place(latest.accumulateAndGet(millis, Math::max), shard, position);
                                    earliest.add(place);
                                    return earliest.size() <= PAGE_RECORDS + 1
                                            || !earliest.remove().equals(place);
                                });
                return from;
            } catch (DamagedDataException e) {
                damage.add(e.getMessage());
                return search(shard, e.resumePosition(), earliest);
            }
        }

        private void fetch(int index, List<Place> places, Map<Place, Row> rows) {
            StreamShard shard = stream.shards().find(index).orElseThrow();
            Map<Long, Place> wanted = places.stream().collect(toMap(Place::position, place -> place));
            logs.read(
                    stream.log(),
                    index,
                    places.get(0).position(),
                    stream.horizon(nowMillis),
                    (position, millis, dataKey, key, data) -> {
                        Place place = wanted.get(position);
                        if (place != null) {
                            rows.put(
                                    place,
                                    new Row(
                                            index,
                                            shard.numberAt(position, millis).toString(),
                                            millis,
                                            Payloads.startOf(key, key.remaining()),
                                            payloads.decode(
                                                    data, viewer, stream.arn().scope())));
                        }
                        return place != null;
                    });
        }
    }

    private static SequenceNumber numberIn(List<StreamShard> shards, String digits) {
        return Optional.of(digits)
                .filter(text -> text.matches("\\d{56}"))
                .flatMap(SequenceNumber::parse)
                .filter(number -> shards.stream()
                        .anyMatch(shard -> shard.index() == number.shard() && shard.epoch() == number.epoch()))
                .orElseThrow(() -> AwsException.validation(
                        "That sequence number is not from this stream, or its shard has expired."));
    }

    private static Map<Integer, Long> parseCursor(String text) {
        Map<Integer, Long> positions = new HashMap<>();
        for (String shard : text.split("-", DataStream.MAX_LISTED_SHARDS)) {
            positions.put(
                    Integer.valueOf(shard.substring(0, Math.max(0, shard.indexOf('_')))),
                    Long.valueOf(shard.substring(shard.indexOf('_') + 1)));
        }
        return positions;
    }
}
