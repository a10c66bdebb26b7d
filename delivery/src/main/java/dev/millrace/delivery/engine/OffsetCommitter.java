package dev.millrace.delivery.engine;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.delivery.scheduling.JobName;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/**
 * The checkpoint of a delivery whose shards go each at their own pace, and each in one or more lanes. It records no intent,
 * so what was done since the last {@link #commit} is done again after a crash. It is used by one thread at a time.
 */
public final class OffsetCommitter {
    private final Cursor cursor;
    private final Expiry expiry;
    private final int laneCount;
    private final Map<Integer, List<Long>> lanes = new TreeMap<>();
    private ShardPositions shards;

    /** Reads the checkpoint. {@code feedKey} starts the keys of the feed's checkpoints. */
    public OffsetCommitter(Engine engine, String feedKey, UUID id, JobName job, int laneCount) {
        this.cursor = new Cursor(engine, feedKey, id, job);
        this.expiry = new Expiry(cursor, engine.store().clock());
        this.laneCount = laneCount;
        ShardOffsets stored = cursor.refresh().frontier();
        shards = new ShardPositions(stored);
        lanes.putAll(requireNonNullElse(stored.lanes(), Map.of()));
        // With another number of lanes the records fall differently, so all start where the slowest stood.
        lanes.values().removeIf(positions -> positions.size() != laneCount);
    }

    /** Returns the unfinished shards whose parents are finished. */
    public List<StreamShard> ready(ShardMap described) {
        List<StreamShard> unfinished = shards.unfinishedOf(described);
        lanes.keySet().retainAll(shards.all().keySet());
        return unfinished.stream().filter(shard -> !shards.awaitsParent(shard)).toList();
    }

    /** Returns the position of each lane of a shard that is ready. */
    public List<Long> of(StreamShard shard) {
        return lanes.getOrDefault(shard.index(), Collections.nCopies(laneCount, shards.of(shard)));
    }

    public void move(StreamShard shard, List<Long> positions) {
        shards.move(shard, Collections.min(positions));
        if (Collections.min(positions).equals(Collections.max(positions))) {
            lanes.remove(shard.index());
        } else {
            lanes.put(shard.index(), positions);
        }
    }

    public void finish(StreamShard shard) {
        shards.finish(shard);
        lanes.remove(shard.index());
    }

    /**
     * Stores what has moved. After a failure, this object must not be used again.
     *
     * @param givenUp how many of the records that were passed have expired. The caller has counted and logged them.
     */
    public void commit(long givenUp) {
        ShardOffsets now = new ShardOffsets(
                new TreeMap<>(shards.all()), shards.nextShard(), lanes.isEmpty() ? null : new TreeMap<>(lanes));
        if (givenUp > 0 || !now.equals(cursor.current().frontier())) {
            cursor.store(cursor.current().with(now).losing(givenUp));
        }
    }

    /** Moves a delivery that stands still past the records that arrived before a time, and counts them as expired. */
    public void drop(Source feed, long beforeMillis, String why) {
        if (expiry.dropBacklog(feed, beforeMillis, why)) {
            shards = new ShardPositions(cursor.current().frontier());
            lanes.clear();
        }
    }
}
