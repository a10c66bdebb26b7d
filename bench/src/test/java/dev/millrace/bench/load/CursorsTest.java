package dev.millrace.bench.load;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class CursorsTest {
    private static final List<Shard> SHARDS = List.of(new Shard("s", "ooo"), new Shard("s", ""), new Shard("s", "oo"));

    /** An iterator is the records that remain, a letter each. */
    private final Client.Connection connection = new Client.Connection() {
        @Override
        public CompletableFuture<Outcome> put() {
            throw new UnsupportedOperationException();
        }

        @Override
        public CompletableFuture<Page> getRecords(String iterator) {
            int records = Math.min(1, iterator.length());
            return completedFuture(Page.of(Outcome.done(records, records), iterator.substring(records), 0));
        }
    };

    @Test
    void withoutALimitEachRecordIsReadOnce() {
        assertThat(recordsRead(SHARDS, Limit.NONE)).isEqualTo(5);
    }

    @Test
    void underALimitReadersStartOver() {
        assertThat(recordsRead(SHARDS, Limit.NONE.withBytes(12))).isEqualTo(12);
    }

    @Test
    void anEmptyStreamEndsTheRunBeforeItsLimit() {
        assertThat(recordsRead(List.of(new Shard("s", "")), Limit.NONE.withBytes(12)))
                .isZero();
    }

    private long recordsRead(List<Shard> shards, Limit limit) {
        Cursors cursors = new Cursors(shards, Shard::id, limit);
        return ClosedLoop.run(List.of(() -> cursors.readNext(connection)), limit, () -> 0)
                .total()
                .records();
    }
}
