package dev.millrace.acceptance.metrics;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.ChannelRequest.EVENT_SCHEMA;
import static dev.millrace.acceptance.harness.ChannelRequest.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Aggregates;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class DeliveryMetricsTest {
    private static final String FRESHNESS = "delivery_freshness_seconds";

    private final Server server = Server.frozen();
    private final Lakehouse house = Lakehouse.local(server);

    @Tag("store")
    @Test
    void freshnessKeepsRisingWhileAChannelIsStuckAndItsBatchCountsOnce() throws IOException {
        TestStream stream = TestStream.createOnDemand(server.kinesis());
        try (TestChannel channel = ChannelRequest.toObjects(stream).create(house)) {
            Path obstacle = Files.createFile(
                    server.data().resolve("buckets").resolve(Lakehouse.BUCKET).resolve(channel.name()));
            assertThat(named(channel.name()).get(FRESHNESS)).isZero();

            stream.put("[1]");
            server.advanceClock(Duration.ofSeconds(100));
            assertThat(named(channel.name()).each(FRESHNESS, "delivery_failing", "delivery_buffer_seconds"))
                    .containsExactly(100.0, 0.0, 300.0);

            stream.put("not JSON");
            server.advanceClock(Duration.ofMinutes(15));
            assertThat(named(channel.name()).each(FRESHNESS, "delivery_failing"))
                    .containsExactly(1000.0, 1.0);

            server.advanceClock(Duration.ofHours(1));
            assertThat(named(channel.name()).get(FRESHNESS)).isEqualTo(4600);

            Files.delete(obstacle);
            channel.flush();
            Metrics after = named(channel.name());
            assertThat(after.each(FRESHNESS, "delivery_failing")).containsOnly(0.0);
            assertThat(after.get("delivery_failed_attempts_total")).isGreaterThanOrEqualTo(2);
            assertThat(after.each(
                            "delivery_read_records_total",
                            "delivery_delivered_records_total",
                            "delivery_objects_total",
                            "delivery_written_bytes_total"))
                    .containsExactly(2.0, 1.0, 1.0, 4.0);
            assertThat(after.with("reason", "DESERIALIZATION_ERROR")
                            .each("delivery_failed_records_total", "delivery_failed_bytes_total"))
                    .containsExactly(1.0, 8.0);
        }
    }

    @Test
    void freshnessKeepsRisingWhileADeliverysThreadHangs() {
        CountDownLatch release = new CountDownLatch(1);
        TestFunction function = TestFunction.replying(call -> {
            release.await();
            return TestFunction.answerEach(call, TestFunction::ok);
        });
        // The clock route would wait for the delivery, so this server's clock runs by itself.
        Server running = Server.shared();
        try (TestFirehose hose =
                TestFirehose.toS3(Lakehouse.local(running), TestFirehose.processors(function.asProcessor()))) {
            hose.put("a");
            running.raw().post("/_millrace/flush", "{\"timeoutSeconds\": 0.01}").success();
            eventually().until(() -> !function.calls().isEmpty());
            Supplier<Double> freshness =
                    () -> Metrics.of(running).with("name", hose.name()).get(FRESHNESS);

            double before = freshness.get();
            assertThat(before).isPositive();
            eventually().until(() -> freshness.get() > before);

            release.countDown();
            hose.flush();
            assertThat(freshness.get()).isZero();
        } finally {
            release.countDown();
        }
    }

    @Test
    void aTableChannelCountsUserRecordsAndCommits() {
        TestStream stream = TestStream.createOnDemand(server.kinesis());
        try (TestChannel channel =
                ChannelRequest.toTable(server, stream, EVENT_SCHEMA).create(house)) {
            stream.putAll(List.of(TestStream.entry(
                    "k", Aggregates.of(event(1).getBytes(UTF_8), event(2).getBytes(UTF_8), "{}".getBytes(UTF_8)))));
            channel.flush();

            Metrics metrics =
                    named(channel.name()).with("destination", "Iceberg").with("stream", stream.name());
            assertThat(metrics.each(
                            "delivery_read_records_total",
                            "delivery_delivered_records_total",
                            "delivery_failed_records_total",
                            "delivery_commits_total"))
                    .containsExactly(1.0, 2.0, 1.0, 1.0);
            assertThat(metrics.get("delivery_written_bytes_total")).isEqualTo((double) channel.total("files-size"));
        }
    }

    @Test
    void firehoseCountsItsPutsItsProcessorsAndItsBackup() {
        TestFunction function = TestFunction.transforming(text -> switch (text) {
            case "drop" -> "result: 'Dropped'";
            case "fail" -> "result: 'ProcessingFailed'";
            default -> TestFunction.ok(text);
        });
        try (TestFirehose hose = TestFirehose.toS3(
                house, TestFirehose.BACKUP + ", " + TestFirehose.processors(function.asProcessor()))) {
            hose.put("kept", "drop", "fail", "kept");
            server.advanceClock(Duration.ofSeconds(100));
            assertThat(named(hose.name()).all(FRESHNESS))
                    .as("staged, and not yet backed up")
                    .containsExactly(100.0, 100.0);
            hose.flush();

            Metrics metrics = named(hose.name());
            assertThat(metrics.with("operation", "PutRecordBatch")
                            .each(
                                    "firehose_incoming_records_total",
                                    "firehose_incoming_bytes_total",
                                    "firehose_call_seconds_count"))
                    .containsExactly(4.0, 16.0, 1.0);
            assertThat(metrics.each("firehose_function_seconds_count", "firehose_processed_records_total"))
                    .containsExactly(1.0, 2.0);
            assertThat(metrics.with("kind", "firehose")
                            .each("delivery_read_records_total", "delivery_delivered_records_total"))
                    .containsExactly(4.0, 2.0);
            assertThat(metrics.with("reason", "processing-failed").get("delivery_failed_records_total"))
                    .isEqualTo(1);
            assertThat(metrics.with("kind", "backup").get("delivery_delivered_records_total"))
                    .isEqualTo(4);
        }
    }

    @Test
    void aFirehoseStreamWithABackupIsOneReaderOfItsSource() {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        try (TestFirehose hose = TestFirehose.toS3(
                house,
                stream,
                TestFirehose.BACKUP + ", "
                        + TestFirehose.processors(
                                TestFunction.transforming(TestFunction::ok).asProcessor()))) {
            stream.put("x");
            hose.flush();

            assertThat(Metrics.of(server).with("stream", stream.name()).get("stream_outgoing_records_total"))
                    .isEqualTo(1);
        }
    }

    @Test
    void firehoseCountsTheRecordsThatItThrottles() {
        try (TestFirehose hose = TestFirehose.toS3(house, "")) {
            List<byte[]> megabytes = Collections.nCopies(4, new byte[1_000_000]);
            int refused = hose.tryPut(megabytes).failedPutCount()
                    + hose.tryPut(megabytes).failedPutCount();

            assertThat(refused).isEqualTo(3);
            assertThat(named(hose.name()).each("firehose_throttled_records_total", "firehose_incoming_records_total"))
                    .containsExactly(3.0, 5.0);
            assertThat(named(hose.name()).with("of", "bytes").get("firehose_limit_per_second"))
                    .isEqualTo(5 << 20);
        }
    }

    @Test
    void aTriggersFreshnessIsTheAgeOfTheRecordThatItsFunctionFailsOn() {
        TestFunction function = TestFunction.replying(
                call -> call.text().contains("YmFk") ? TestFunction.thrown() : StubServer.Reply.of(200, "{}"));
        TestStream stream = TestStream.create(server.kinesis(), 1);
        String id = server.lambda()
                .createEventSourceMapping(request -> request.eventSourceArn(stream.arn())
                        .functionName(function.name())
                        .startingPosition("TRIM_HORIZON"))
                .uuid();
        stream.put("good");
        server.advanceClock(Duration.ofSeconds(50));
        assertThat(named(id).get(FRESHNESS)).isZero();

        stream.put("bad");
        server.advanceClock(Duration.ofSeconds(200));

        assertThat(named(id).with("kind", "trigger").each(FRESHNESS, "delivery_failing"))
                .containsExactly(200.0, 1.0);
        assertThat(Metrics.of(server).with("stream", stream.name()).get("stream_outgoing_records_total"))
                .isEqualTo(2);
        server.lambda().deleteEventSourceMapping(request -> request.uuid(id));
    }

    private Metrics named(String name) {
        return Metrics.of(server).with("name", name);
    }
}
