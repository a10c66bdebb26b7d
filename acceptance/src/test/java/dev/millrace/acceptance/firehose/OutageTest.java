package dev.millrace.acceptance.firehose;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.Ports;
import dev.millrace.acceptance.harness.Seaweed;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;
import software.amazon.awssdk.services.s3.S3Client;

class OutageTest {
    @TempDir
    private Path data;

    @Tag("integration")
    @Test
    void whileS3IsAwayPutsSucceedAndNothingIsLostOrDoubled() {
        try (Seaweed seaweed = new Seaweed();
                Server server = Launch.on(data)
                        .with("--s3-endpoint", seaweed.endpoint())
                        .start();
                S3Client s3 = Server.s3At(seaweed.endpoint())) {
            TestFirehose hose = TestFirehose.toS3(
                    new Lakehouse(server, s3),
                    TestFirehose.BACKUP + ", "
                            + processors(TestFunction.transforming(text -> TestFunction.ok(text + "!"))
                                    .asProcessor()));
            seaweed.close();

            assertThat(hose.put("a").tryFlush()).hasSize(2).allMatch(reason -> reason.contains("Connection refused"));
            assertThat(hose.put("b").describe().deliveryStreamStatus()).isEqualTo(DeliveryStreamStatus.ACTIVE);
            seaweed.start();
            eventually().until(() -> hose.tryFlush().isEmpty());

            assertThat(hose.bodies("data")).containsExactlyInAnyOrder("a!", "b!");
            assertThat(hose.bodies("backup")).containsExactlyInAnyOrder("a", "b");
        }
    }

    @ParameterizedTest
    @CsvSource({"false, false, 24", "false, true, 24", "true, false, 48"})
    void recordsAreTriedUntilTheirSourceLetsThemExpireAndAreThenCounted(boolean fromStream, boolean staged, int hours)
            throws IOException {
        try (Server server = Launch.on(data).withFrozenClock().start()) {
            TestStream source = TestStream.create(server.kinesis(), 1);
            server.kinesis()
                    .increaseStreamRetentionPeriod(
                            request -> request.streamName(source.name()).retentionPeriodHours(hours));
            String members = TestFirehose.BACKUP
                    + (staged
                            ? ", "
                                    + processors(TestFunction.transforming(TestFunction::ok)
                                            .asProcessor())
                            : "");
            TestFirehose hose = fromStream
                    ? TestFirehose.toS3(Lakehouse.local(server), source, members)
                    : TestFirehose.toS3(Lakehouse.local(server), members);
            Consumer<String> put = fromStream ? source::put : hose::put;
            Path obstacle = block(hose);
            put.accept("1");
            assertThat(hose.tryFlush()).singleElement().asString().contains("a file is where a directory is needed");
            put.accept("2");
            put.accept("3");
            server.advanceClock(Duration.ofHours(2));
            put.accept("4");

            server.advanceClock(Duration.ofHours(hours - 2).minusSeconds(1));
            assertThat(Metrics.of(server).get("expired_records_total")).isZero();
            server.advanceClock(Duration.ofHours(1));
            Files.delete(obstacle);

            assertThat(hose.flush().bodies("data")).containsExactly("4");
            assertThat(String.join("", hose.bodies("backup")))
                    .as("the backup went on")
                    .hasSize(4);
            assertThat(Metrics.of(server).get("expired_records_total")).isEqualTo(3);
            assertThat(server.log())
                    .containsPattern("delivery=" + hose.arn() + " expiredRecords=.* That makes 3 in all");
        }
    }

    @Test
    void anUpdateFreesABatchThatIsStuckAndWhatWasWrittenIsNotWrittenAgain() throws IOException {
        Launch launch = Launch.on(data);
        TestFirehose hose;
        try (Server server = launch.start()) {
            hose = TestFirehose.toS3(
                    Lakehouse.local(server),
                    processors(TestFunction.transforming(
                                    text -> text.equals("bad") ? "result: 'ProcessingFailed'" : TestFunction.ok(text))
                            .asProcessor()));
            Path obstacle = block(hose);
            Files.move(obstacle, obstacle.resolveSibling("errors"));
            assertThat(hose.put("good", "bad").tryFlush()).isNotEmpty();
        }
        try (Server server = launch.start()) {
            TestFirehose restarted = hose.via(Lakehouse.local(server));

            restarted.updateS3("Prefix: '~/new/', ErrorOutputPrefix: '~/new-errors/'");

            assertThat(restarted.flush().bodies("data")).containsExactly("good");
            assertThat(restarted.keys("new/")).isEmpty();
            assertThat(restarted.lines("new-errors/")).hasSize(1);
        }
    }

    @Test
    void aFailingBackupThatIsTurnedOffAndOnAgainDeliversItsLaterRecordsBeforeADeletion() throws IOException {
        try (Server server = Launch.on(data).withFrozenClock().start()) {
            TestFirehose hose = TestFirehose.named(Lakehouse.local(server))
                    .create("""
                    HttpEndpointDestinationConfiguration: {RoleARN: '%s', EndpointConfiguration: {Url: 'https://127.0.0.1:%d'},
                      S3BackupMode: 'AllData', S3Configuration: {%s}}""".formatted(TestFirehose.ROLE, Ports.free(1).get(0), TestFirehose.BUCKET));
            Path obstacle = block(hose);
            hose.put("a").update("HttpEndpointDestinationUpdate: {S3BackupMode: 'FailedDataOnly'}");
            assertThat(hose.tryFlush()).anyMatch(reason -> reason.contains("a file is where a directory is needed"));
            hose.update("HttpEndpointDestinationUpdate: {S3BackupMode: 'AllData'}");
            hose.put("b");
            Files.delete(obstacle);

            hose.close();
            hose.tryFlush();

            assertThat(hose.bodies("data")).containsExactlyInAnyOrder("a", "b");
        }
    }

    @Test
    void deliveriesThatHangHoldUpNeitherTheOthersNorAStop() {
        CountDownLatch release = new CountDownLatch(1);
        try (Server server = Launch.on(data)
                .with("--max-buffer-seconds", 0)
                .withJvmOption("-Xmx512m")
                .start()) {
            List<TestFunction> hanging = Stream.generate(() ->
                            TestFunction.replying(call -> StubServer.Reply.of(200, release.await(5, TimeUnit.MINUTES))))
                    .limit(8)
                    .toList();
            List<TestFirehose> stuck = hanging.stream()
                    .map(function -> TestFirehose.toS3(Lakehouse.local(server), processors(function.asProcessor()))
                            .put("x"))
                    .toList();
            eventually()
                    .until(() -> hanging.stream()
                            .allMatch(function -> function.calls().size() == 1));

            TestFirehose healthy =
                    TestFirehose.toS3(Lakehouse.local(server), "").put("a");
            eventually().untilAsserted(() -> assertThat(healthy.bodies("data")).containsExactly("a"));
            stuck.get(0).close();
            assertThat(stuck.get(0).describe().deliveryStreamStatusAsString()).isEqualTo("DELETING");
            assertThat(server.program().terminate().status())
                    .as("a stop waits for none of them")
                    .isZero();
        } finally {
            release.countDown();
        }
    }

    @Test
    void aPartitionThatS3RefusesGoesToTheErrorOutputAfterItsRetryTime() {
        Map<String, StubServer.Call> stored = new ConcurrentHashMap<>();
        String bucket = "b" + UUID.randomUUID();
        StubServer.serve("/" + bucket, call -> {
            if (call.method().equals("PUT") && !call.uri().getPath().contains("/denied/")) {
                stored.put(call.uri().getPath(), call);
                return StubServer.Reply.of(200, "");
            }
            return StubServer.Reply.of(call.method().equals("HEAD") ? 404 : 403, "");
        });
        try (Server server = Launch.on(data)
                .with("--s3-endpoint", StubServer.address())
                .withFrozenClock()
                .start()) {
            TestFirehose hose = TestFirehose.toS3(
                    Lakehouse.local(server),
                    PartitioningTest.BY_KEY.replace("true}", "true, RetryOptions: {DurationInSeconds: 100}}")
                            + processors(TestFirehose.query("{k}")) + ", BucketARN: 'arn:aws:s3:::" + bucket
                            + "', EncryptionConfiguration: {KMSEncryptionConfig: {AWSKMSKeyARN: 'arn:aws:kms:us-east-1:000000000000:key/k'}}");
            assertThat(hose.putJson("{k: 'allowed'}", "{k: 'denied'}").tryFlush())
                    .isNotEmpty();
            server.advanceClock(Duration.ofSeconds(99));
            assertThat(stored).hasSize(1);

            server.advanceClock(Duration.ofSeconds(1));

            assertThat(hose.tryFlush()).isEmpty();
            assertThat(stored.values())
                    .map(StubServer.Call::text)
                    .hasSize(2)
                    .anyMatch(text -> text.contains("DynamicPartitioning.DeliveryFailed"));
            assertThat(stored.values())
                    .extracting(
                            put -> put.header("Content-Type"),
                            put -> put.header("x-amz-acl"),
                            put -> put.header("x-amz-server-side-encryption"),
                            put -> put.header("x-amz-server-side-encryption-aws-kms-key-id"))
                    .containsOnly(tuple(
                            "application/octet-stream", null, "aws:kms", "arn:aws:kms:us-east-1:000000000000:key/k"));
        }
    }

    /** Puts a file where the stream's objects need a directory. */
    private Path block(TestFirehose hose) throws IOException {
        return Files.createFile(Files.createDirectories(
                        data.resolve("buckets").resolve(Lakehouse.BUCKET).resolve(hose.name()))
                .resolve("data"));
    }
}
