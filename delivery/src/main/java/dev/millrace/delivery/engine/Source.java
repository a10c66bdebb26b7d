package dev.millrace.delivery.engine;

import dev.millrace.store.Extent;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.ReadResult;
import dev.millrace.store.RecordSink;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a delivery reads, as it is described at one moment. The methods mean what those of {@link Logs} do. */
public interface Source {
    ShardMap shards();

    /** Returns nothing if the records are kept outside the store. */
    default Optional<LogId> log() {
        return Optional.empty();
    }

    /** Tells it from an earlier feed of the same name. It is null where the checkpoint's key already does so. */
    default @Nullable String id() {
        return null;
    }

    /** Throws if the name has passed to another feed since this was described, whose records may then have been read. */
    default void requireSameId() {}

    /** Records that arrived before this time have expired. */
    long horizon(long nowMillis);

    Map<Integer, Long> ends(Collection<Integer> shards);

    Extent measure(int shard, long position, long beforeMillis, long maxBytes);

    /** Measures records that the delivery has not seen before. A feed with a read limit may find fewer than there are. */
    default Extent poll(StreamShard shard, long position, long maxBytes) {
        return measure(shard.index(), position, Long.MAX_VALUE, maxBytes);
    }

    ReadResult read(int shard, long position, RecordSink sink);

    CompletableFuture<Void> awaitRecords(int shard, long position);

    /** Hears of records that are about to be read. */
    default void noteTaken(int shard, long records, long bytes) {}

    /** Whether there is nothing to measure from a position on, given one of the {@link #ends}. */
    default boolean isAtEnd(long position, long end) {
        return position >= end;
    }
}
