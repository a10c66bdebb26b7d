package dev.millrace.store.segments;

import static dev.millrace.store.Logs.NO_DATA_KEY;
import static dev.millrace.store.StoredRecord.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.base.disk.Call;
import dev.millrace.store.Entry;
import dev.millrace.store.LogId;
import dev.millrace.store.Page;
import dev.millrace.store.Receipt;
import dev.millrace.store.StoredRecord;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the logs ask of the disk, by count. */
class CostTest {
    private static final SegmentSettings SETTINGS = new SegmentSettings(4 << 20, 20_000, 32, 1 << 20, 4);
    private static final LogId LOG = Rig.log(0);
    private static final String KIBIBYTE = "x".repeat(1024);

    private final Rig rig = new Rig(0, SETTINGS);

    @BeforeEach
    void createLog() {
        rig.logs().create(LOG, 1000);
    }

    @AfterEach
    void stop() {
        rig.disk.releaseSyncs();
        rig.close();
    }

    @Test
    void anAppendTo500ShardsCostsOneWriteAndOneFsync() {
        rig.append(LOG, entry(0, "starts the segment"));
        int before = rig.disk.calls().size();

        rig.append(LOG, toEachShard(500, KIBIBYTE));

        assertThat(rig.disk.calls().stream().skip(before)).containsExactly(Call.WRITE, Call.SYNC);
    }

    @Test
    void appendsThatArriveDuringAnFsyncShareTheNextAndKeepTheirDataKeys() {
        rig.disk.holdSyncs();
        List<CompletableFuture<Receipt>> inFlight = new ArrayList<>(List.of(send(LOG, 0)));
        await().until(() -> rig.disk.heldSyncs() == 1);
        IntStream.range(1, 100).forEach(dataKey -> inFlight.add(send(LOG, dataKey)));

        rig.disk.releaseSyncs();
        inFlight.forEach(CompletableFuture::join);

        assertThat(rig.disk.count(Call.SYNC)).isEqualTo(2);
        assertThat(rig.records(LOG, 0).stream().mapToInt(StoredRecord::dataKey))
                .isEqualTo(IntStream.range(0, 100).boxed().toList());
    }

    @Test
    void anFsyncHoldsUpNoReaderAndHidesItsRecordsUntilItEnds() {
        List<StoredRecord> durable = rig.append(LOG, entry(0, "durable"));
        CompletableFuture<Void> wait =
                rig.logs().awaitRecords(LOG, 0, rig.logs().end(LOG, 0));
        rig.disk.holdSyncs();

        CompletableFuture<Receipt> receipt = send(LOG, NO_DATA_KEY);
        await().until(() -> rig.disk.heldSyncs() == 1);

        assertThat(rig.records(LOG, 0)).isEqualTo(durable);
        assertThat(List.of(receipt, wait)).noneMatch(CompletableFuture::isDone);
    }

    @Test
    void logsSyncInParallel() {
        rig.logs().create(Rig.log(1), 1);
        rig.disk.holdSyncs();

        List<CompletableFuture<Receipt>> inFlight = List.of(send(LOG, NO_DATA_KEY), send(Rig.log(1), NO_DATA_KEY));

        await().until(() -> rig.disk.heldSyncs() == inFlight.size());
    }

    @Test
    void readingOneShardOfAThousandReadsLittleElse() {
        for (int i = 0; i < 12; i++) {
            rig.append(LOG, toEachShard(1000, KIBIBYTE));
        }
        rig.stop();

        assertThat(rig.records(LOG, 500)).hasSize(12);
        assertThat(rig.disk.bytesRead(".data")).isLessThan(13 * 1024);

        IntStream.range(0, 1000).forEach(shard -> rig.records(LOG, shard));
        assertThat(rig.disk.bytesRead("")).isLessThan(13 * 1024 * 1000);
    }

    @Test
    void aReadFromTheMiddleOfALongSegmentReadsOnePageOfItsIndex() {
        List<StoredRecord> stored = new ArrayList<>();
        for (int i = 0; i < 10 * ChunkTable.PAGE_ENTRIES; i++) {
            rig.clock.advance(Duration.ofMillis(1));
            stored.addAll(rig.append(LOG, entry(0, "record " + i)));
        }
        rig.stop();
        StoredRecord wanted = stored.get(700);

        assertThat(rig.logs().positionAt(LOG, 0, wanted.arrivalMillis())).isEqualTo(wanted.position());
        assertThat(rig.disk.bytesRead("")).isLessThan(2 * ChunkTable.PAGE_ENTRIES * ChunkTable.ENTRY_BYTES);
        assertThat(rig.records(LOG, 0)).isEqualTo(stored);
    }

    @Test
    void openFilesStayBoundedWithAThousandLogs() {
        List<LogId> logs = IntStream.rangeClosed(1, 1000).mapToObj(Rig::log).toList();
        logs.forEach(log -> rig.logs().create(log, 1));

        logs.stream().map(log -> send(log, NO_DATA_KEY)).toList().forEach(CompletableFuture::join);
        rig.kill();

        assertThat(logs).allMatch(log -> rig.records(log, 0).size() == 1);
        assertThat(rig.disk.mostOpenFiles()).isLessThanOrEqualTo(SETTINGS.openFiles() + SETTINGS.commitThreads());
    }

    @Test
    void recoveryReadsTheDataOfNoFinishedSegment() throws IOException {
        for (int i = 0; i < 3; i++) {
            rig.clock.advance(Duration.ofHours(1));
            rig.append(LOG, toEachShard(100, KIBIBYTE));
        }
        rig.kill();
        Path unfinished = rig.files(LOG, ".data").get(2);

        rig.append(LOG, entry(0, "after the crash"));

        assertThat(rig.disk.bytesRead("")).isPositive().isEqualTo(rig.disk.bytesRead(unfinished.toString()));
    }

    @Test
    void aStartAfterACleanStopReadsNoData() {
        rig.append(LOG, toEachShard(100, KIBIBYTE));
        rig.stop();

        rig.append(LOG, entry(0, "after the stop"));

        assertThat(rig.disk.bytesRead(".data")).isZero();
    }

    @Test
    void tailReadersOfDirectWritesNeedNoDiskButThoseWhoLagPastTheCacheDo() {
        rig.append(LOG, toEachShard(200, KIBIBYTE));
        Page page = rig.readFrom(LOG, 0, 0);
        long lagging = page.next();
        long before = rig.disk.bytesRead("");

        for (int i = 0; i < 10; i++) {
            StoredRecord latest = rig.append(LOG, toEachShard(200, KIBIBYTE)).get(0);
            page = rig.readFrom(LOG, 0, page.next());
            assertThat(page.records()).containsExactly(latest);
        }

        assertThat(rig.disk.directBytesWritten()).isEqualTo(rig.disk.usedBytes());
        assertThat(rig.disk.bytesRead("")).isEqualTo(before);
        assertThat(rig.readFrom(LOG, 0, lagging).records()).hasSize(10);
        assertThat(rig.disk.bytesRead("")).isGreaterThan(before);
    }

    @Test
    void aSegmentIsFinishedWhenItsIndexOutgrowsTheBudget() throws IOException {
        for (int i = 0; i < SETTINGS.indexedChunks() / 1000; i++) {
            rig.append(LOG, toEachShard(1000, ""));
        }
        assertThat(rig.files(LOG, ".index")).isEmpty();

        rig.append(LOG, entry(0, "one more"));

        assertThat(rig.files(LOG, ".index")).hasSize(1);
    }

    @Test
    void trimmingGivesBackTheSpaceOfEverySegmentThoughAReaderHadThemOpen() throws IOException {
        for (int i = 0; i < 5; i++) {
            rig.append(LOG, toEachShard(1000, KIBIBYTE));
        }
        assertThat(rig.records(LOG, 0)).hasSize(5);
        assertThat(rig.files(LOG, ".data")).hasSize(2);

        rig.logs().trim(LOG, rig.clock.millis() + 1);

        assertThat(rig.disk.usedBytes()).isLessThan(100);
    }

    private CompletableFuture<Receipt> send(LogId log, int dataKey) {
        return rig.logs().append(log, dataKey, List.of(entry(0, "data")));
    }

    private static List<Entry> toEachShard(int shards, String data) {
        return IntStream.range(0, shards).mapToObj(shard -> entry(shard, data)).toList();
    }
}
