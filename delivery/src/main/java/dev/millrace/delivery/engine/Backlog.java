package dev.millrace.delivery.engine;

import static java.util.Objects.requireNonNull;

import dev.millrace.store.Extent;
import dev.millrace.store.Logs;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;

/** The records past a frontier that would make the next batch. They stay in the log: this only measures them. */
final class Backlog {
    // A round over the shards takes about this share of a batch, so that busy shards advance together.
    private static final int ROUNDS = 4;

    private final NavigableMap<Integer, Long> positions;
    private final SortedMap<Integer, Intent.Range> ranges = new TreeMap<>();
    private int nextShard;
    private long bytes;
    private long records;
    private long oldestMillis = Long.MAX_VALUE;

    Backlog(Frontier from) {
        positions = new TreeMap<>(from.positions());
        nextShard = from.nextShard();
    }

    /**
     * Takes in more of the records that arrived before a time, and returns false if {@code maxBytes} left some out.
     *
     * <p>A shard is begun only when all of its parents are finished. A parent is finished only if it was closed before
     * it was measured, which it was if {@code stream} says so.
     */
    boolean extend(DataStream stream, Logs logs, long beforeMillis, long maxBytes) {
        List<StreamShard> active = new ArrayList<>(unfinishedShardsOf(stream.shards()));
        // Measuring a shard may cost a round trip, and most are idle at most times.
        Map<Integer, Long> ends =
                logs.ends(stream.log(), active.stream().map(StreamShard::index).toList());
        active.removeIf(shard -> !shard.closed()
                && requireNonNull(positions.get(shard.index())) >= requireNonNull(ends.get(shard.index())));
        long share = Math.max(1, maxBytes / ROUNDS / stream.shards().open().size());
        boolean more = true;
        while (more && bytes < maxBytes) {
            more = false;
            List<StreamShard> next = new ArrayList<>();
            for (StreamShard shard : active) {
                if (shard.parents().stream().anyMatch(positions::containsKey)) {
                    next.add(shard);
                    continue;
                }
                long from = requireNonNull(positions.get(shard.index()));
                if (take(shard, from, logs.measure(stream.log(), shard.index(), from, beforeMillis, share))) {
                    next.add(shard);
                    more = true;
                }
            }
            active = next;
        }
        return !more;
    }

    long bytes() {
        return bytes;
    }

    long records() {
        return records;
    }

    /** Returns {@link Long#MAX_VALUE} while it is empty. */
    long oldestMillis() {
        return oldestMillis;
    }

    Frontier end() {
        return new Frontier(new TreeMap<>(positions), nextShard);
    }

    /** A child's number is above its parents'. */
    Intent asIntent() {
        return new Intent(UUID.randomUUID(), oldestMillis, records, List.copyOf(ranges.values()), false);
    }

    private List<StreamShard> unfinishedShardsOf(ShardMap shards) {
        for (; nextShard < shards.nextIndex(); nextShard++) {
            positions.put(nextShard, 0L);
        }
        // A shard leaves the description only when no delivery needs its records.
        positions
                .headMap(shards.nextIndex(), false)
                .keySet()
                .removeIf(index -> shards.find(index).isEmpty());
        return positions.keySet().stream()
                .flatMap(index -> shards.find(index).stream())
                .toList();
    }

    /** Returns whether the shard has more to give. */
    private boolean take(StreamShard shard, long from, Extent extent) {
        if (extent.bytes() > 0) {
            ranges.merge(
                    shard.index(),
                    new Intent.Range(shard.index(), from, extent.end()),
                    (earlier, later) -> new Intent.Range(shard.index(), earlier.from(), later.to()));
            bytes += extent.bytes();
            records += extent.records();
            oldestMillis = Math.min(oldestMillis, extent.firstMillis());
        }
        if (shard.closed() && extent.bound() == Extent.Bound.LAST_RECORD) {
            positions.remove(shard.index());
        } else {
            positions.put(shard.index(), extent.end());
        }
        return extent.bound() == Extent.Bound.BYTES;
    }
}
