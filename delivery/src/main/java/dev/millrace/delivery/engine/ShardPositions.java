package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.Shards;
import dev.millrace.delivery.source.SourceShard;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A {@link ShardOffsets} that is being moved. A shard is begun only when all of its parents are finished. */
final class ShardPositions {
    private final NavigableMap<Integer, Long> positions;
    private int nextShard;

    ShardPositions(ShardOffsets from) {
        positions = new TreeMap<>(from.positions());
        nextShard = from.nextShard();
    }

    /** Takes in the shards that are new, and returns all that are unfinished, parents first. */
    List<SourceShard> unfinishedOf(Shards shards) {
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

    boolean awaitsParent(SourceShard shard) {
        return shard.parents().stream().anyMatch(positions::containsKey);
    }

    long of(int shard) {
        return requireNonNull(positions.get(shard));
    }

    void move(int shard, long position) {
        positions.put(shard, position);
    }

    void finish(int shard) {
        positions.remove(shard);
    }

    Map<Integer, Long> all() {
        return Collections.unmodifiableMap(positions);
    }

    int nextShard() {
        return nextShard;
    }
}
