package dev.millrace.delivery.engine;

import dev.millrace.store.DamagedDataException;
import dev.millrace.store.ReadResult;
import dev.millrace.store.RecordSink;
import dev.millrace.store.StoreException;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.sharding.StreamShard;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Reads a batch from the log in pages, a few at once, so that the disk works while records are being delivered. */
final class ReadAhead {
    private static final int PAGE_BYTES = 512 << 10;
    private static final int PAGES = 6;

    private final Engine engine;
    private final DataStream stream;
    private final Intent intent;
    private final Deque<Intent.Range> unread;
    private final Queue<CompletableFuture<Page>> ahead = new ArrayDeque<>();

    record Page(List<SourceRecord> records, List<Damage> damage) {}

    record Damage(SourceRecord place, String reason) {}

    ReadAhead(Engine engine, DataStream stream, Intent intent) {
        this.engine = engine;
        this.stream = stream;
        this.intent = intent;
        this.unread = new ArrayDeque<>(intent.ranges());
    }

    /** Returns null at the end. A shard that has expired and gone is passed over. */
    @Nullable
    Page next() throws IOException {
        while (ahead.size() < PAGES && !unread.isEmpty()) {
            Intent.Range range = unread.remove();
            stream.shards().find(range.shard()).ifPresent(shard -> startReading(shard, range));
        }
        try {
            return ahead.isEmpty() ? null : ahead.remove().join();
        } catch (CompletionException e) {
            throw new IOException("Cannot read the stream", e.getCause());
        }
    }

    private void startReading(StreamShard shard, Intent.Range range) {
        long end = Math.min(
                range.to(),
                engine.store()
                        .logs()
                        .measure(stream.log(), shard.index(), range.from(), Long.MAX_VALUE, PAGE_BYTES)
                        .end());
        if (end < range.to()) {
            requireReached(end, range.from() + 1, shard);
            unread.addFirst(new Intent.Range(shard.index(), end, range.to()));
        }
        ahead.add(CompletableFuture.supplyAsync(() -> read(shard, range.from(), end), engine.readThreads()));
    }

    private Page read(StreamShard shard, long from, long to) {
        Page page = new Page(new ArrayList<>(), new ArrayList<>());
        RecordSink sink = (position, arrivalMillis, dataKey, key, data) -> position < to
                && page.records().add(new SourceRecord(shard, position, arrivalMillis, null, copy(key), copy(data)));
        for (long position = from; position < to; ) {
            try {
                ReadResult result = engine.store().logs().readOnce(stream.log(), shard.index(), position, sink);
                if (result.stop() != ReadResult.Stop.MORE) {
                    requireReached(result.next(), to, shard);
                }
                position = result.next();
            } catch (DamagedDataException e) {
                if (e.resumePosition() <= to) {
                    ByteBuffer nothing = ByteBuffer.allocate(0);
                    page.damage()
                            .add(new Damage(
                                    new SourceRecord(shard, position, intent.oldestMillis(), null, nothing, nothing),
                                    String.valueOf(e.getMessage())));
                }
                position = e.resumePosition();
            }
        }
        return page;
    }

    /** A deposed Kafka leader reports an old end. To take that for the range's would skip records. */
    private static void requireReached(long position, long needed, StreamShard shard) {
        if (position < needed) {
            throw new StoreException("The store now shows less of " + shard.id() + " than it did before");
        }
    }

    private static ByteBuffer copy(ByteBuffer bytes) {
        int start = bytes.arrayOffset() + bytes.position();
        return ByteBuffer.wrap(Arrays.copyOfRange(bytes.array(), start, start + bytes.remaining()));
    }
}
