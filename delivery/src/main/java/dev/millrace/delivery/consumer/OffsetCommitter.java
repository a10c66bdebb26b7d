package dev.millrace.delivery.consumer;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.delivery.checkpoint.CheckpointCache;
import dev.millrace.delivery.checkpoint.MutableShardOffsets;
import dev.millrace.delivery.checkpoint.ShardOffsets;
import dev.millrace.delivery.source.ShardSnapshot;
import dev.millrace.delivery.source.SourceShard;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Loads and stores a consumer's checkpoint, which has a position for each worker of each shard. The work since the last
 * {@link #commit} is repeated after a crash. One thread at a time uses it, and none may after it has thrown.
 */
final class OffsetCommitter {
    private final CheckpointCache checkpoint;
    private final MutableShardOffsets shards;
    // Only for the shards whose workers are at different positions.
    private final Map<Integer, List<Long>> workerPositions = new TreeMap<>();

    OffsetCommitter(CheckpointCache checkpoint) {
        this.checkpoint = checkpoint;
        ShardOffsets offsets = checkpoint.refresh().offsets();
        shards = new MutableShardOffsets(offsets);
        workerPositions.putAll(requireNonNullElse(offsets.workers(), Map.of()));
    }

    /** Returns the unfinished shards whose parents are finished. */
    List<SourceShard> ready(ShardSnapshot described) {
        List<SourceShard> unfinished = shards.unfinishedOf(described);
        workerPositions.keySet().retainAll(shards.all().keySet());
        return unfinished.stream().filter(shard -> !shards.awaitsParent(shard)).toList();
    }

    /**
     * Returns where each worker of a ready shard starts. Another number of workers divides the keys differently, so they
     * all start from the slowest worker's position.
     */
    List<Long> positionsOf(int shard, int workers) {
        List<Long> positions = workerPositions.getOrDefault(shard, List.of());
        return positions.size() == workers ? positions : Collections.nCopies(workers, shards.of(shard));
    }

    void move(int shard, List<Long> positions) {
        shards.move(shard, Collections.min(positions));
        if (Collections.min(positions).equals(Collections.max(positions))) {
            workerPositions.remove(shard);
        } else {
            workerPositions.put(shard, positions);
        }
    }

    void finish(int shard) {
        shards.finish(shard);
        workerPositions.remove(shard);
    }

    /** Stores the positions if they have moved, and adds to the checkpoint's count of expired records. */
    void commit(long expired) {

        ShardOffsets offsets = new ShardOffsets(
                new TreeMap<>(shards.all()),
                shards.nextShard(),
                workerPositions.isEmpty() ? null : new TreeMap<>(workerPositions));
        if (expired > 0 || !offsets.equals(checkpoint.current().offsets())) {
            checkpoint.store(checkpoint.current().with(offsets).plusExpired(expired));
        }
    }
}
