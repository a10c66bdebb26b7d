package dev.millrace.delivery.source;

import java.util.List;
import java.util.Locale;

/**
 * One ordered sequence of a source's records: a shard of a stream, or a partition of a topic.
 *
 * @param epoch tells the shard from one with the same index in an earlier source
 * @param parents the shards that must be read to their ends before this one
 * @param closed whether the shard takes no more records
 */
public record SourceShard(int index, long epoch, List<Integer> parents, boolean closed) {
    /** Returns an open shard without parents. */
    public static SourceShard open(int index, long epoch) {
        return new SourceShard(index, epoch, List.of(), false);
    }

    /** Returns the name by which messages refer to the shard. */
    public String name() {
        return String.format(Locale.ROOT, "shardId-%012d", index);
    }
}
