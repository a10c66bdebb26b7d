package dev.millrace.delivery.checkpoint;

import static java.util.Objects.requireNonNull;

import dev.millrace.delivery.source.ShardSnapshot;
import dev.millrace.delivery.source.SourceShard;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A {@link ShardOffsets} that is being moved. A shard is begun only when all of its parents are finished. */
public final class MutableShardOffsets {
    private final NavigableMap<Integer, Long> positions;
    private int nextShard;

    public MutableShardOffsets(ShardOffsets from) {
        positions = new TreeMap<>(from.positions());
        nextShard = from.nextShard();
    }

    /** Adds the new shards, and returns all that are unfinished, parents first. */
    public List<SourceShard> unfinishedOf(ShardSnapshot shards) {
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

    public boolean awaitsParent(SourceShard shard) {
        return shard.parents().stream().anyMatch(positions::containsKey);
    }

    public long of(int shard) {
        return requireNonNull(positions.get(shard));
    }

    public void move(int shard, long position) {
        positions.put(shard, position);
    }

    public void finish(int shard) {
        positions.remove(shard);
    }

    public Map<Integer, Long> all() {
        return Collections.unmodifiableMap(positions);
    }

    public int nextShard() {
        return nextShard;
    }
}
