package dev.millrace.access.keys;

import dev.millrace.access.Authority;
import dev.millrace.store.Entry;
import dev.millrace.store.Extent;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.ReadResult;
import dev.millrace.store.Receipt;
import dev.millrace.store.RecordSink;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;

/**
 * The store's logs, decrypted with one reader's permissions. Reads may also throw a {@link KeyException}. Trimming or
 * deleting a log also deletes the data keys that are no longer needed.
 */
record DecryptingLogs(Logs logs, DataKeys keys, Authority reader) implements Logs {
    @Override
    public ReadResult read(LogId log, int shard, long position, long notBeforeMillis, RecordSink sink) {
        return new Decryption(keys, reader, log, shard, sink)
                .run(plain -> logs.read(log, shard, position, notBeforeMillis, plain));
    }

    @Override
    public ReadResult readOn(LogId log, int shard, long position, long notBeforeMillis, RecordSink sink) {
        return new Decryption(keys, reader, log, shard, sink)
                .run(plain -> logs.readOn(log, shard, position, notBeforeMillis, plain));
    }

    @Override
    public ReadResult readOnce(LogId log, int shard, long position, RecordSink sink) {
        return new Decryption(keys, reader, log, shard, sink).run(plain -> logs.readOnce(log, shard, position, plain));
    }

    @Override
    public void trim(LogId log, long beforeMillis) {
        logs.trim(log, beforeMillis);
        keys.trim(log, beforeMillis);
    }

    @Override
    public void delete(LogId log) {
        logs.delete(log);
        keys.trim(log, Long.MAX_VALUE);
    }

    @Override
    public void create(LogId log, int shardCount) {
        logs.create(log, shardCount);
    }

    @Override
    public void create(LogId log, int shardCount, IntPredicate unused) {
        logs.create(log, shardCount, unused);
    }

    @Override
    public void reserve(LogId log, int openShards) {
        logs.reserve(log, openShards);
    }

    @Override
    public CompletableFuture<Receipt> append(LogId log, int dataKey, List<Entry> entries) {
        return logs.append(log, dataKey, entries);
    }

    @Override
    public Extent measure(LogId log, int shard, long position, long beforeMillis, long maxBytes) {
        return logs.measure(log, shard, position, beforeMillis, maxBytes);
    }

    @Override
    public long positionAt(LogId log, int shard, long millis) {
        return logs.positionAt(log, shard, millis);
    }

    @Override
    public long end(LogId log, int shard) {
        return logs.end(log, shard);
    }

    @Override
    public Map<Integer, Long> ends(LogId log, Collection<Integer> shards) {
        return logs.ends(log, shards);
    }

    @Override
    public CompletableFuture<Void> awaitRecords(LogId log, int shard, long position) {
        return logs.awaitRecords(log, shard, position);
    }

    @Override
    public void seal(LogId log, Set<Integer> shards) {
        logs.seal(log, shards);
    }
}
