package dev.millrace.delivery.source;

import static java.util.stream.Collectors.toMap;

import dev.millrace.store.Extent;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.ReadResult;
import dev.millrace.store.RecordSink;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongUnaryOperator;

/** One of the store's logs: a stream's, or an internal one. */
public class LogSource implements Source {
    private final Logs logs;
    private final LogId log;
    private final ShardSnapshot shards;
    private final LongUnaryOperator horizons;

    protected LogSource(Logs logs, LogId log, ShardSnapshot shards, LongUnaryOperator horizons) {
        this.logs = logs;
        this.log = log;
        this.shards = shards;
        this.horizons = horizons;
    }

    /** An internal log has one shard. */
    public static LogSource internal(Logs logs, LogId log, long createdMillis, Duration retention) {
        return new LogSource(logs, log, ShardSnapshot.fixed(1, createdMillis), now -> now - retention.toMillis());
    }

    @Override
    public Optional<LogId> log() {
        return Optional.of(log);
    }

    @Override
    public ShardSnapshot shards() {
        return shards;
    }

    @Override
    public long horizon(long nowMillis) {
        return horizons.applyAsLong(nowMillis);
    }

    @Override
    public Map<Integer, Long> ends(Collection<Integer> indexes) {
        return logs.ends(log, indexes);
    }

    @Override
    public Extent measure(int shard, long position, long beforeMillis, long maxBytes) {
        return logs.measure(log, shard, position, beforeMillis, maxBytes);
    }

    @Override
    public ReadResult read(int shard, long position, RecordSink sink) {
        return logs.readOnce(log, shard, position, sink);
    }

    @Override
    public CompletableFuture<Void> awaitRecords(int shard, long position) {
        return logs.awaitRecords(log, shard, position);
    }

    /** Returns the position of a shard's first record that arrived at or after a time. It may block. */
    public long positionAt(int shard, long millis) {
        return logs.positionAt(log, shard, millis);
    }

    /** Returns the {@link #positionAt} of each shard. */
    public Map<Integer, Long> positionsAt(long millis) {
        return shards.all().stream().collect(toMap(SourceShard::index, shard -> positionAt(shard.index(), millis)));
    }
}
