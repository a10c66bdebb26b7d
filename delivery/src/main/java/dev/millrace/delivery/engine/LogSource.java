package dev.millrace.delivery.engine;

import dev.millrace.store.Extent;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.ReadResult;
import dev.millrace.store.RecordSink;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.sharding.ShardMap;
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
    private final ShardMap shards;
    private final LongUnaryOperator horizons;

    public LogSource(Logs logs, DataStream stream) {
        this(logs, stream.log(), stream.shards(), stream::horizon);
    }

    private LogSource(Logs logs, LogId log, ShardMap shards, LongUnaryOperator horizons) {
        this.logs = logs;
        this.log = log;
        this.shards = shards;
        this.horizons = horizons;
    }

    /** An internal log has one shard. */
    public static LogSource internal(Logs logs, LogId log, long createdMillis, Duration retention) {
        return new LogSource(
                logs, log, ShardMap.even(1, createdMillis / 1000, createdMillis), now -> now - retention.toMillis());
    }

    @Override
    public Optional<LogId> log() {
        return Optional.of(log);
    }

    @Override
    public ShardMap shards() {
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
}
