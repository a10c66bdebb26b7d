package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.SourceShard;

import dev.millrace.delivery.source.Source;
import dev.millrace.delivery.source.SourceRecord;

import dev.millrace.base.Futures;
import dev.millrace.store.DamagedDataException;
import dev.millrace.store.Logs;
import dev.millrace.store.ReadResult;
import dev.millrace.store.RecordSink;
import dev.millrace.store.StoreException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/** Reads a batch from the log in pages, a few at once, so that the disk works while records are being delivered. */
final class ReadAhead implements AutoCloseable {
    private static final int PAGE_BYTES = 512 << 10;
    private static final int PAGES = 6;

    private final Executor threads;
    private final Source feed;
    private final long damageMillis;
    private final Deque<Intent.Range> unread;
    private final Queue<CompletableFuture<Page>> ahead = new ArrayDeque<>();

    // Each read holds it shared, so that close can wait for those under way.
    private final ReadWriteLock reading = new ReentrantReadWriteLock();
    private volatile boolean closed;

    /** {@code dataKey} is that of the last record that was encrypted, if any was. */
    record Page(List<SourceRecord> records, List<Damage> damage, AtomicInteger dataKey) {}

    record Damage(SourceRecord place, String reason) {}

    /** {@code damageMillis} stands for the arrival of records that cannot be read. */
    ReadAhead(Executor threads, Source feed, List<Intent.Range> ranges, long damageMillis) {
        this.threads = threads;
        this.feed = feed;
        this.damageMillis = damageMillis;
        this.unread = new ArrayDeque<>(ranges);
    }

    /** Returns null at the end. A shard that has expired and gone is passed over. */
    @Nullable
    Page next() {
        while (ahead.size() < PAGES && !unread.isEmpty()) {
            Intent.Range range = unread.remove();
            feed.shards().find(range.shard()).ifPresent(shard -> startReading(shard, range));
        }
        return ahead.isEmpty() ? null : Futures.await(ahead.remove());
    }

    /** Returns once no thread reads the feed for this batch, so that its owner may close the feed. */
    @Override
    public void close() {
        closed = true;
        reading.writeLock().lock();
        try {
            ahead.clear();
        } finally {
            reading.writeLock().unlock();
        }
    }

    private void startReading(SourceShard shard, Intent.Range range) {
        long end = Math.min(
                range.to(),
                feed.measure(shard.index(), range.from(), Long.MAX_VALUE, PAGE_BYTES)
                        .end());
        if (end < range.to()) {
            requireReached(end, range.from() + 1, shard);
            unread.addFirst(new Intent.Range(shard.index(), end, range.to(), 0, 0, 0));
        }
        ahead.add(CompletableFuture.supplyAsync(() -> readUnlessClosed(shard, range.from(), end), threads));
    }

    private Page readUnlessClosed(SourceShard shard, long from, long to) {
        reading.readLock().lock();
        try {
            return read(shard, from, to);
        } finally {
            reading.readLock().unlock();
        }
    }

    private Page read(SourceShard shard, long from, long to) {
        Page page = new Page(new ArrayList<>(), new ArrayList<>(), new AtomicInteger(Logs.NO_DATA_KEY));
        RecordSink sink = (position, arrivalMillis, dataKey, key, data) -> {
            if (position < to && dataKey != Logs.NO_DATA_KEY) {
                page.dataKey().setPlain(dataKey);
            }
            return position < to
                    && page.records()
                            .add(new SourceRecord(shard, position, arrivalMillis, null, copy(key), copy(data)));
        };
        for (long position = from; position < to && !closed; ) {
            try {
                ReadResult result = feed.read(shard.index(), position, sink);
                if (result.stop() != ReadResult.Stop.MORE) {
                    requireReached(result.next(), to, shard);
                }
                position = result.next();
            } catch (DamagedDataException e) {
                if (e.resumePosition() <= to) {
                    ByteBuffer nothing = ByteBuffer.allocate(0);
                    page.damage()
                            .add(new Damage(
                                    new SourceRecord(shard, position, damageMillis, null, nothing, nothing),
                                    String.valueOf(e.getMessage())));
                }
                position = e.resumePosition();
            }
        }
        return page;
    }

    /** A deposed Kafka leader reports an old end. To take that for the range's would skip records. */
    private static void requireReached(long position, long needed, SourceShard shard) {
        if (position < needed) {
            throw new StoreException("The store now shows less of " + shard.name() + " than it did before");
        }
    }

    private static ByteBuffer copy(ByteBuffer bytes) {
        int start = bytes.arrayOffset() + bytes.position();
        return ByteBuffer.wrap(Arrays.copyOfRange(bytes.array(), start, start + bytes.remaining()));
    }
}
