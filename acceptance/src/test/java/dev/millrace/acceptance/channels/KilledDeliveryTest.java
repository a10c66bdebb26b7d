package dev.millrace.acceptance.channels;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.ChannelRequest.EVENT_SCHEMA;
import static dev.millrace.acceptance.harness.ChannelRequest.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.BackgroundLoop;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Seaweed;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.ResourceInUseException;
import software.amazon.awssdk.services.s3.S3Client;

/** A real server is killed again and again while it takes records, reshards and delivers. */
class KilledDeliveryTest {
    private static final int FEW_KILLS = 5;
    private static final int MANY_KILLS = 20;

    private final Set<Long> acknowledged = ConcurrentHashMap.newKeySet();
    private final AtomicLong lastId = new AtomicLong();

    @TempDir
    private Path data;

    @Tag("integration")
    @Test
    void everyAcknowledgedRecordArrivesOnceInLocalBuckets() {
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
        Random random = new Random(1);
        TestStream stream;
        List<TestChannel> channels;
        try (Server server = launch.start()) {
            stream = TestStream.createOnDemand(server.kinesis());
            channels = List.of(
                    ChannelRequest.toObjects(stream).create(house.apply(server)),
                    ChannelRequest.toTable(server, stream, EVENT_SCHEMA).create(house.apply(server)));
        }
        for (int kill = 0; kill < kills; kill++) {
            try (Server server = launch.start()) {
                workUntilKilled(server, stream.via(server.kinesisWithoutRetries()), random);
            }
        }
        try (Server server = launch.start()) {
            TestChannel objects = channels.get(0).via(house.apply(server));
            TestChannel table = channels.get(1).via(house.apply(server));
            table.flush();
            objects.flush();

            Map<String, String> stored = stream.via(server.kinesis()).readAll().stream()
                    .collect(Collectors.toMap(
                            Record::sequenceNumber, record -> record.data().asUtf8String()));
            List<Long> all = stored.values().stream()
                    .map(KilledDeliveryTest::idOf)
                    .sorted()
                    .toList();
            assertThat(new HashSet<>(all).containsAll(acknowledged)).isTrue();
            assertThat(withDeadLetters(objects.lines().stream().map(KilledDeliveryTest::idOf), objects, stored))
                    .isEqualTo(all);
            assertThat(withDeadLetters(table.ids().stream(), table, stored)).isEqualTo(all);
            assertThat(table.tableFiles(".parquet")).as("no orphans").hasSize((int) table.total("data-files"));
            assertThat(table.metadata().get("snapshots")).hasSizeGreaterThan(kills);
        }
    }

    /** Flushes follow one another without a pause, so the kill falls into a batch. */
    private void workUntilKilled(Server server, TestStream stream, Random random) {
        AtomicInteger flushes = new AtomicInteger();
        AtomicInteger puts = new AtomicInteger();
        BackgroundLoop writer = new BackgroundLoop(() -> {
            List<Long> ids = Stream.generate(lastId::incrementAndGet).limit(5).toList();
            List<PutRecordsResultEntry> results = stream.putAll(ids.stream()
                            .map(id -> TestStream.entry(
                                    "key-" + id % 50, payload(id).getBytes(UTF_8)))
                            .toList())
                    .records();
            IntStream.range(0, ids.size())
                    .filter(index -> results.get(index).errorCode() == null)
                    .forEach(index -> acknowledged.add(ids.get(index)));
            puts.incrementAndGet();
        });
        BackgroundLoop flusher = new BackgroundLoop(() -> {
            server.raw().post("/_millrace/flush", "");
            flushes.incrementAndGet();
        });
        eventually().until(() -> flushes.get() >= 2 && puts.get() > 0);
        eventually()
                .ignoreException(ResourceInUseException.class)
                .untilAsserted(() -> stream.warmTo(4 + random.nextInt(6)));
        int last = puts.get() + random.nextInt(60);
        eventually().until(() -> puts.get() >= last);
        server.program().close();
        writer.awaitFailure();
        flusher.awaitFailure();
    }

    /** One in ten is no JSON, and the hours are more than a table writes at once. */
    private static String payload(long id) {
        return id % 10 == 0 ? "bad " + id : event(id, "2026-03-01T0" + id % 6 + ":00:00Z");
    }

    private static long idOf(String payload) {
        return Long.parseLong(payload.replaceFirst("\\D*(\\d+).*", "$1"));
    }

    private static List<Long> withDeadLetters(Stream<Long> delivered, TestChannel channel, Map<String, String> stored) {
        return Stream.concat(
                        delivered,
                        channel.deadLetters().stream()
                                .map(letter -> idOf(
                                        stored.get(letter.get("sequenceNumber").asText()))))
                .sorted()
                .toList();
    }
}
