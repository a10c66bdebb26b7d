package dev.millrace.delivery.source;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The shards of a source at one moment. A child has a higher index than its parents, and no index is used twice. */
public interface ShardSnapshot {
    /** Returns every shard, in the order of their indexes. */
    List<SourceShard> all();

    /** Returns nothing for a shard that has expired, or does not exist yet. */
    Optional<SourceShard> find(int index);

    int openCount();

    /** Returns the index that the next new shard will have. */
    int nextIndex();

    /** Returns the shards of a source that never closes one. Their epoch is the second of the source's creation. */
    static ShardSnapshot fixed(int count, long createdMillis) {
        return new Fixed(count, createdMillis / 1000);
    }

    /** See {@link #fixed}. */
    record Fixed(int openCount, long epoch) implements ShardSnapshot {
        @Override
        public List<SourceShard> all() {
            return IntStream.range(0, openCount)
                    .mapToObj(index -> SourceShard.open(index, epoch))
                    .toList();
        }

        @Override
        public Optional<SourceShard> find(int index) {
            return index < openCount ? Optional.of(SourceShard.open(index, epoch)) : Optional.empty();
        }

        @Override
        public int nextIndex() {
            return openCount;
        }
    }
}
