package dev.millrace.acceptance.firehose;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.BackgroundLoop;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Seaweed;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * A stream, a transform, partitioning, Parquet and a backup run together, beside a stream of direct puts, while the
 * server is killed again and again. The function never gives the same answer twice, so a record that was processed again
 * after its outcome had been stored would show up in two places.
 */
@Tag("integration")
class KilledFirehoseTest {
    private static final int FEW_KILLS = 4;
    private static final int MANY_KILLS = 12;

    private final Set<Long> acknowledged = ConcurrentHashMap.newKeySet();
    private final Set<Long> acknowledgedDirectly = ConcurrentHashMap.newKeySet();
    private final AtomicLong lastId = new AtomicLong();
    private final AtomicLong lastAnswer = new AtomicLong();
    private final Map<Long, Outcome> lastFates = new ConcurrentHashMap<>();
    private final Random outcomes = new Random(1);
    private final AtomicInteger repeats = new AtomicInteger();

    @TempDir
    private Path data;

    private enum Outcome {
        DELIVERED,
        DROPPED,
        FAILED,
        NO_PARTITION,
        UNCONVERTIBLE
    }

    @Test
    void everyRecordIsDeliveredDroppedOrFailedOnceInLocalBuckets() {
        killRepeatedly(FEW_KILLS, Launch.on(data), Lakehouse::local);
    }

    @Tag("slow")
    @Test
    void theSameHoldsThroughManyKills() {
        killRepeatedly(MANY_KILLS, Launch.on(data), Lakehouse::local);
    }

    @Tag("slow")
    @Test
    void theSameHoldsOnAnS3Service() {
        try (Seaweed seaweed = new Seaweed();
                S3Client s3 = Server.s3At(seaweed.endpoint())) {
            killRepeatedly(
                    MANY_KILLS,
                    Launch.on(data).with("--s3-endpoint", seaweed.endpoint()),
                    server -> new Lakehouse(server, s3));
        }
    }

    private void killRepeatedly(int kills, Launch launch, Function<Server, Lakehouse> house) {
        launch.inOwnProcess().with("--max-buffer-seconds", 0);
        TestStream source;
        TestFirehose hose;
        TestFirehose direct;
        try (Server server = launch.start()) {
            source = TestStream.createOnDemand(server.kinesis());
            hose = TestFirehose.toS3(
                    house.apply(server),
                    source,
                    PartitioningTest.BY_KEY + TestFirehose.BACKUP + ", "
                            + GlueTable.create(server, "id bigint", "answer bigint")
                                    .conversion() + ", "
                            + processors(
                                    TestFunction.transforming(this::answer).asProcessor(), TestFirehose.query("{k}")));
            direct = TestFirehose.toS3(house.apply(server), "");
        }
        Random random = new Random(2);
        // A run in which no kill has cut off a call of the function proves too little, so it goes on.
        for (int kill = 0; kill < kills || (repeats.get() == 0 && kill < MANY_KILLS); kill++) {
            try (Server server = launch.start()) {
                workUntilKilled(
                        server,
                        source.via(server.kinesisWithoutRetries()),
                        hose.via(house.apply(server)),
                        direct.via(house.apply(server)),
                        random);
            }
        }
        try (Server server = launch.start()) {
            List<Long> stored = source.via(server.kinesis()).readTexts().stream()
                    .map(KilledFirehoseTest::idIn)
                    .sorted()
                    .toList();
            assertThat(new HashSet<>(stored).containsAll(acknowledged)).isTrue();
            accountFor(stored, hose.via(house.apply(server)).flush());

            List<Long> put = direct.via(house.apply(server)).flush().lines("data").stream()
                    .map(KilledFirehoseTest::idIn)
                    .toList();
            assertThat(new HashSet<>(put)).hasSameSizeAs(put).matches(all -> all.containsAll(acknowledgedDirectly));
        }
    }

    /** An answer that was thrown away is always followed by another, so the last one is the one that must count. */
    private void accountFor(List<Long> stored, TestFirehose hose) {
        Map<Long, Outcome> found = new HashMap<>();
        BiConsumer<Outcome, Long> note = (outcome, id) -> assertThat(found.put(id, outcome))
                .as("an earlier outcome of %d", id)
                .isNull();
        hose.rows("data")
                .forEach(row -> note.accept(Outcome.DELIVERED, row.get("id").asLong()));
        Map.of(
                        "processing-failed",
                        Outcome.FAILED,
                        "metadata-extraction-failed",
                        Outcome.NO_PARTITION,
                        "format-conversion-failed",
                        Outcome.UNCONVERTIBLE)
                .forEach((type, outcome) ->
                        hose.errors(type).forEach(error -> note.accept(outcome, idIn(TestFirehose.rawText(error)))));
        stored.forEach(id -> found.putIfAbsent(id, Outcome.DROPPED));

        assertThat(found).isEqualTo(lastFates);
        assertThat(hose.lines("backup").stream()
                        .map(KilledFirehoseTest::idIn)
                        .sorted()
                        .toList())
                .isEqualTo(stored);
        assertThat(repeats)
                .as("records that a kill made the function see again")
                .hasPositiveValue();
    }

    private String answer(String record) {
        long id = idIn(record);
        long answer = lastAnswer.incrementAndGet();
        Outcome outcome = outcomes.nextBoolean()
                ? Outcome.DELIVERED
                : Outcome.values()[outcomes.nextInt(Outcome.values().length)];
        if (lastFates.put(id, outcome) != null) {
            repeats.incrementAndGet();
        }
        return switch (outcome) {
            case DELIVERED ->
                TestFunction.ok("{\"id\": %d, \"answer\": %d, \"k\": %d}".formatted(id, answer, answer % 3));
            case DROPPED -> "result: 'Dropped'";
            case FAILED -> "result: 'ProcessingFailed'";
            case NO_PARTITION -> TestFunction.ok("{\"id\": %d}".formatted(id));
            case UNCONVERTIBLE -> TestFunction.ok("{\"id\": %d, \"answer\": [], \"k\": %d}".formatted(id, answer % 3));
        };
    }

    /** Flushes follow one another without a pause, so the kill falls into a batch. */
    private void workUntilKilled(
            Server server, TestStream source, TestFirehose hose, TestFirehose direct, Random random) {
        AtomicInteger puts = new AtomicInteger();
        int objects = hose.keys("data").size();
        BackgroundLoop writer = new BackgroundLoop(() -> {
            List<Long> ids = Stream.generate(lastId::incrementAndGet).limit(3).toList();
            List<PutRecordsResultEntry> results = source.putAll(ids.stream()
                            .map(id -> TestStream.entry("key-" + id, (id + "\n").getBytes(UTF_8)))
                            .toList())
                    .records();
            IntStream.range(0, ids.size())
                    .filter(index -> results.get(index).errorCode() == null)
                    .forEach(index -> acknowledged.add(ids.get(index)));
            direct.put(ids.get(0) + "\n");
            acknowledgedDirectly.add(ids.get(0));
            puts.incrementAndGet();
        });
        BackgroundLoop flusher = new BackgroundLoop(() -> server.raw().post("/_millrace/flush", ""));
        eventually().until(() -> hose.keys("data").size() > objects + 6);
        eventually()
                .ignoreException(software.amazon.awssdk.services.kinesis.model.ResourceInUseException.class)
                .untilAsserted(() -> source.warmTo(4 + random.nextInt(4)));
        int last = puts.get() + random.nextInt(60);
        eventually().until(() -> puts.get() >= last);
        server.program().close();
        writer.awaitFailure();
        flusher.awaitFailure();
    }

    private static long idIn(String text) {
        return Long.parseLong(text.replaceFirst("(?s)\\D*(\\d+).*", "$1"));
    }
}
