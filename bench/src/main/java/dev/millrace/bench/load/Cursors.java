package dev.millrace.bench.load;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;

/** The readers' place in every shard. Connections take the shards in turn, a page at a time. */
public final class Cursors {
    // An iterator lasts five minutes.
    private static final Duration REUSE_ITERATOR_FOR = Duration.ofMinutes(4);

    private final Queue<Cursor> waiting = new ConcurrentLinkedQueue<>();
    private final Function<Shard, String> oldestIterator;
    private final boolean startOver;

    /** @param oldestIterator may block */
    public Cursors(List<Shard> shards, Function<Shard, String> oldestIterator, Limit limit) {
        this.oldestIterator = oldestIterator;
        this.startOver = !limit.equals(Limit.NONE);
        shards.forEach(shard -> waiting.add(Cursor.at(startOf(shard))));
    }

    /** Reads the next page. Returns empty once every unfinished shard has its own connection. */
    public Optional<CompletableFuture<Outcome>> readNext(Client.Connection connection) {
        return Optional.ofNullable(waiting.poll()).map(cursor -> read(cursor, connection));
    }

    private CompletableFuture<Outcome> read(Cursor cursor, Client.Connection connection) {
        if (cursor.isAboutToExpire()) {
            return CompletableFuture.supplyAsync(
                            () -> Cursor.at(startOf(cursor.start().shard())))
                    .thenCompose(renewed -> read(renewed, connection));
        }
        return connection.getRecords(cursor.iterator()).thenApply(page -> {
            advance(cursor, page);
            return page.outcome();
        });
    }

    private void advance(Cursor cursor, Page page) {
        long recordsRead = cursor.recordsRead() + page.outcome().records();
        String next = page.nextIterator();
        if (next != null) {
            waiting.add(new Cursor(cursor.start(), next, recordsRead));
        } else if (startOver && recordsRead > 0) {
            waiting.add(Cursor.at(cursor.start()));
        }
    }

    private Start startOf(Shard shard) {
        return new Start(shard, oldestIterator.apply(shard), System.nanoTime());
    }

    private record Start(Shard shard, String iterator, long issuedNanos) {}

    private record Cursor(Start start, String iterator, long recordsRead) {
        static Cursor at(Start start) {
            return new Cursor(start, start.iterator(), 0);
        }

        boolean isAboutToExpire() {
            return iterator.equals(start.iterator())
                    && System.nanoTime() - start.issuedNanos() > REUSE_ITERATOR_FOR.toNanos();
        }
    }
}
