package dev.millrace.delivery.engine;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.delivery.checkpoint.CheckpointCache;
import dev.millrace.delivery.checkpoint.Expiry;
import dev.millrace.delivery.checkpoint.ShardOffsets;
import dev.millrace.delivery.checkpoint.ShardPositions;
import dev.millrace.delivery.kinesis.StreamLogSource;
import dev.millrace.delivery.source.Source;
import dev.millrace.delivery.source.SourceShard;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The checkpoint of a consumer loop, in which each shard has one or more workers that move at their own pace. It records no
 * intent, so the work since the last {@link #commit} is done again after a crash. One thread at a time uses it.
 */
public final class OffsetCommitter {
    private final CheckpointCache cache;
    private final Expiry expiry;

    // Only for the shards whose workers are at different positions.
    private final Map<Integer, List<Long>> workerPositions = new TreeMap<>();
    private ShardPositions shards;

    OffsetCommitter(CheckpointCache cache, Expiry expiry) {
        this.cache = cache;
        this.expiry = expiry;
        ShardOffsets stored = cache.refresh().offsets();
        shards = new ShardPositions(stored);
        workerPositions.putAll(requireNonNullElse(stored.workers(), Map.of()));
    }

    /** Returns the unfinished shards whose parents are finished. */
    public List<StreamShard> ready(ShardMap described) {
        List<SourceShard> unfinished = shards.unfinishedOf(StreamLogSource.shardsOf(described));
        workerPositions.keySet().retainAll(shards.all().keySet());
        return unfinished.stream()
                .filter(shard -> !shards.awaitsParent(shard))
                .flatMap(shard -> described.find(shard.index()).stream())
                .toList();
    }

    /**
     * Returns where each worker of a ready shard starts. Another number of workers divides the keys differently, so they
     * all start from the slowest worker's position.
     */
    public List<Long> positionsOf(StreamShard shard, int workers) {
        List<Long> stored = workerPositions.getOrDefault(shard.index(), List.of());
        return stored.size() == workers ? stored : Collections.nCopies(workers, shards.of(shard.index()));
    }

    public void move(StreamShard shard, List<Long> positions) {
        shards.move(shard.index(), Collections.min(positions));
        if (Collections.min(positions).equals(Collections.max(positions))) {
            workerPositions.remove(shard.index());
        } else {
            workerPositions.put(shard.index(), positions);
        }
    }

    public void finish(StreamShard shard) {
        shards.finish(shard.index());
        workerPositions.remove(shard.index());
    }

    /**
     * Stores what has moved. After a failure, this object must not be used again.
     *
     * @param expired how many records have expired since the last commit. The caller has counted and logged them.
     */
    public void commit(long expired) {
        ShardOffsets now = new ShardOffsets(
                new TreeMap<>(shards.all()),
                shards.nextShard(),
                workerPositions.isEmpty() ? null : new TreeMap<>(workerPositions));
        if (expired > 0 || !now.equals(cache.current().offsets())) {
            cache.store(cache.current().with(now).plusExpired(expired));
        }
    }

    /** Moves a consumer that is not running past the records that arrived before a time, and counts them as expired. */
    public void drop(Source source, long beforeMillis, String why) {
        if (expiry.dropBacklog(source, beforeMillis, why)) {
            shards = new ShardPositions(cache.current().offsets());
            workerPositions.clear();
        }
    }
}
