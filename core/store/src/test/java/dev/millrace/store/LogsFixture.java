package dev.millrace.store;

import static dev.millrace.store.Logs.NO_DATA_KEY;
import static dev.millrace.store.ReadResult.Stop.SEALED;
import static dev.millrace.store.StoredRecord.entry;
import static java.util.Comparator.comparingLong;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;

/** A log with a few shards, and the words in which {@link LogsContract} is written. */
abstract class LogsFixture extends StoreContract {
    static final int SHARDS = 3;

    final LogId log = LogId.random();

    @BeforeEach
    protected final void createLog() {
        logs().create(log, SHARDS);
    }

    final Logs logs() {
        return store.logs();
    }

    final CompletableFuture<List<StoredRecord>> send(int dataKey, Entry... entries) {
        CompletableFuture<Receipt> receipt = logs().append(log, dataKey, List.of(entries));
        return receipt.thenApply(done -> StoredRecord.promisedBy(done, dataKey, List.of(entries)));
    }

    final List<StoredRecord> append(Entry... entries) {
        return send(NO_DATA_KEY, entries).join();
    }

    final StoredRecord appendTo(int shard) {
        return append(entry(shard, "data")).get(0);
    }

    /** Appends to shard 0 in pairs, with a few gaps of an hour, among records of another shard. */
    final List<StoredRecord> appendOverHours(int count) {
        List<StoredRecord> stored = new ArrayList<>();
        for (int i = 0; i < count; i += 2) {
            realClock.advance(i % (count / 4) == 0 ? Duration.ofHours(1) : Duration.ofMillis(2));
            stored.addAll(append(entry(0, "a" + i), entry(0, "b" + i), entry(1, "other"))
                    .subList(0, 2));
        }
        return stored;
    }

    final Page readFrom(int shard, long position) {
        return Page.readToEnd(logs(), log, shard, position, 0);
    }

    final List<StoredRecord> records(int shard) {
        return readFrom(shard, 0).records();
    }

    final List<StoredRecord> followUntilSealed(int shard) {
        Page page = readFrom(shard, 0);
        List<StoredRecord> seen = new ArrayList<>(page.records());
        while (page.stop() != SEALED) {
            logs().awaitRecords(log, shard, page.next()).join();
            page = readFrom(shard, page.next());
            seen.addAll(page.records());
        }
        return seen;
    }

    static void assertRising(List<StoredRecord> records) {
        assertThat(records.stream().map(StoredRecord::position))
                .isSorted()
                .doesNotHaveDuplicates()
                .allMatch(position -> position > 0);
        assertThat(records.stream().map(StoredRecord::arrivalMillis)).isSorted();
    }

    static List<StoredRecord> notBefore(long millis, List<StoredRecord> records) {
        return records.stream()
                .filter(record -> record.arrivalMillis() >= millis)
                .toList();
    }

    static List<StoredRecord> flatten(List<List<StoredRecord>> lists) {
        return lists.stream().flatMap(List::stream).toList();
    }

    static List<StoredRecord> byPosition(List<StoredRecord> records) {
        return records.stream().sorted(comparingLong(StoredRecord::position)).toList();
    }
}
