package dev.millrace.delivery.reader;

import dev.millrace.base.Futures;
import dev.millrace.delivery.checkpoint.Intent;
import dev.millrace.delivery.source.Source;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.source.SourceShard;
import dev.millrace.store.DamagedDataException;
import dev.millrace.store.Logs;
import dev.millrace.store.ReadResult;
import dev.millrace.store.RecordSink;
import dev.millrace.store.StoreException;
import java.io.IOException;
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
import java.util.function.IntConsumer;

/** Reads ranges of a source in pages, a few at once, so that the disk works while records are being delivered. */
public final class ReadAhead implements AutoCloseable {
    private static final int PAGE_BYTES = 512 << 10;
    private static final int PAGES = 6;

    private final Factory reading;
    private final Deque<Intent.Range> unread;
    private final Queue<CompletableFuture<Page>> ahead = new ArrayDeque<>();
    // Each read holds the read lock, so that close can wait for those under way.
    private final ReadWriteLock lock = new ReentrantReadWriteLock();

    private volatile boolean closed;

    /**
     * Begins the reads of one batch.
     *
     * @param damageMillis stands for the arrival time of records that cannot be read
     * @param checkNotCancelled runs before each record, and throws to end the read
     * @param onDataKey is told, before the records of a page, the number of the data key that encrypts them in the store
     */
    public record Factory(
            Executor threads, Source source, long damageMillis, Runnable checkNotCancelled, IntConsumer onDataKey) {
        public ReadAhead open(List<Intent.Range> ranges) {
            return new ReadAhead(this, ranges);
        }
    }

    /** Records that cannot be read back. See {@link RecordVisitor#visitDamage}. */
    public record Damage(SourceRecord place, String reason) {}

    /** {@code dataKey} is that of the last encrypted record, if there is one. */
    private record Page(List<SourceRecord> records, List<Damage> damage, AtomicInteger dataKey, boolean endsRange) {
        Page(boolean endsRange) {
            this(new ArrayList<>(), new ArrayList<>(), new AtomicInteger(Logs.NO_DATA_KEY), endsRange);
        }
    }

    private ReadAhead(Factory reading, List<Intent.Range> ranges) {
        this.reading = reading;
        this.unread = new ArrayDeque<>(ranges);
    }

    /** Visits the records of the next range, and gives the size of each to {@code sizes}. A shard that has expired has no records. */
    public void visitNextRange(RecordVisitor visitor, IntConsumer sizes) throws IOException {
        Page page;
        do {
            page = nextPage();
            if (page.dataKey().get() != Logs.NO_DATA_KEY) {
                reading.onDataKey().accept(page.dataKey().get());
            }
            for (Damage damage : page.damage()) {
                sizes.accept(0);
                visitor.visitDamage(damage.place(), damage.reason());
            }
            for (SourceRecord record : page.records()) {
                reading.checkNotCancelled().run();
                sizes.accept(record.data().remaining());
                visitor.visit(record);
            }
        } while (!page.endsRange());
        reading.source().requireSameId();
    }

    /** Returns once no thread reads the source for this batch, so that its owner may close the source. */
    @Override
    public void close() {
        closed = true;
        lock.writeLock().lock();
        try {
            ahead.clear();
        } finally {
            lock.writeLock().unlock();
        }
    }

    private Page nextPage() {
        while (ahead.size() < PAGES && !unread.isEmpty()) {
            Intent.Range range = unread.remove();
            ahead.add(reading.source()
                    .shards()
                    .find(range.shard())
                    .map(shard -> startPage(shard, range))
                    .orElseGet(() -> CompletableFuture.completedFuture(new Page(true))));
        }
        return Futures.await(ahead.remove());
    }

    private CompletableFuture<Page> startPage(SourceShard shard, Intent.Range range) {
        long end = Math.min(
                range.to(),
                reading.source()
                        .measure(shard.index(), range.from(), Long.MAX_VALUE, PAGE_BYTES)
                        .end());
        if (end < range.to()) {
            requireReached(end, range.from() + 1, shard);
            unread.addFirst(new Intent.Range(shard.index(), end, range.to(), 0, 0, 0));
        }
        return CompletableFuture.supplyAsync(
                () -> {
                    lock.readLock().lock();
                    try {
                        return read(shard, range.from(), end, new Page(end == range.to()));
                    } finally {
                        lock.readLock().unlock();
                    }
                },
                reading.threads());
    }

    private Page read(SourceShard shard, long from, long to, Page page) {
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
                ReadResult result = reading.source().read(shard.index(), position, sink);
                if (result.stop() != ReadResult.Stop.MORE) {
                    requireReached(result.next(), to, shard);
                }
                position = result.next();
            } catch (DamagedDataException e) {
                // Damage that spans pages is reported by the page in which it ends.
                if (e.resumePosition() <= to) {
                    ByteBuffer nothing = ByteBuffer.allocate(0);
                    SourceRecord place =
                            new SourceRecord(shard, position, reading.damageMillis(), null, nothing, nothing);
                    page.damage().add(new Damage(place, String.valueOf(e.getMessage())));
                }
                position = e.resumePosition();
            }
        }
        return page;
    }

    /** A deposed Kafka leader reports an old end of the shard. Taking that for the end of the range would skip records. */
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
