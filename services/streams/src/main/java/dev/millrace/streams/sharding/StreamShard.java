package dev.millrace.streams.sharding;

import java.util.List;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.SequenceNumberRange;
import software.amazon.awssdk.services.kinesis.model.Shard;

/**
 * One shard of a stream. This is a stored format.
 *
 * @param epoch about the second of its creation, but above that of every earlier shard in the account and region, so
 *     that a sequence number shows which stream it came from
 * @param parents none, one for a split, or two for a merge
 */
public record StreamShard(
        int index,
        KeyRange range,
        long epoch,
        List<Integer> parents,
        long openedMillis,
        @Nullable Long closedMillis) {

    public String id() {
        return ShardIds.format(index);
    }

    public boolean closed() {
        return closedMillis != null;
    }

    /** The first shards count as open from the start of time, so that any moment has a full set. */
    public boolean hadOpenedBy(long millis) {
        return parents.isEmpty() || openedMillis <= millis;
    }

    public boolean hadClosedBefore(long millis) {
        return closedMillis != null && closedMillis < millis;
    }

    public SequenceNumber numberAt(long position, long arrivalMillis) {
        return new SequenceNumber(epoch, index, position, false, arrivalMillis / 1000);
    }

    /** Returns a sequence number that belongs to no record, and from which both AT and AFTER start at the position. */
    public SequenceNumber numberJustBefore(long position, long nowMillis) {
        return new SequenceNumber(epoch, index, Math.max(0, position - 1), true, nowMillis / 1000);
    }

    StreamShard closedAt(long millis) {
        return new StreamShard(index, range, epoch, parents, openedMillis, millis);
    }

    public Shard describe() {
        return Shard.builder()
                .shardId(id())
                .parentShardId(parents.isEmpty() ? null : ShardIds.format(parents.get(0)))
                .adjacentParentShardId(parents.size() < 2 ? null : ShardIds.format(parents.get(1)))
                .hashKeyRange(range.describe())
                .sequenceNumberRange(SequenceNumberRange.builder()
                        .startingSequenceNumber(numberAt(0, openedMillis).toString())
                        .endingSequenceNumber(
                                closedMillis == null
                                        ? null
                                        : numberAt(SequenceNumber.END_POSITION, closedMillis)
                                                .toString())
                        .build())
                .build();
    }
}
