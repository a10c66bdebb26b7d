package dev.millrace.acceptance.firehose;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Decompressed;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("store")
class BufferingTest {
    private final Server server = Server.frozen();
    private final Lakehouse house = Lakehouse.local(server);

    @Test
    void theIntervalCountsFromTheOldestRecord() {
        try (TestFirehose hose = TestFirehose.toS3(house, "BufferingHints: {SizeInMBs: 1, IntervalInSeconds: 100}")) {
            server.advanceClock(Duration.ofSeconds(50));
            hose.put("a");
            server.advanceClock(Duration.ofSeconds(99));
            assertThat(hose.put("b").keys("data")).isEmpty();

            server.advanceClock(Duration.ofSeconds(1));

            assertThat(hose.bodies("data")).containsExactly("ab");
        }
    }

    @Test
    void withAnIntervalOfZeroNothingWaits() {
        try (TestFirehose hose = TestFirehose.toS3(house, "BufferingHints: {SizeInMBs: 1, IntervalInSeconds: 0}")) {
            server.now();
            hose.put("a");

            eventually().untilAsserted(() -> assertThat(hose.bodies("data")).containsExactly("a"));
        }
    }

    @Test
    void theSizeCountsBeforeCompressionAndAFullShardLeavesTheOthersWaiting() {
        TestStream source = TestStream.create(Server.shared().kinesis(), 2);
        try (TestFirehose hose = TestFirehose.toS3(
                Lakehouse.local(Server.shared()),
                source,
                "CompressionFormat: 'GZIP', BufferingHints: {SizeInMBs: 1, IntervalInSeconds: 900}")) {
            source.put("cold", request -> request.explicitHashKey("0"));
            source.put(
                    "x".repeat(600_000),
                    request -> request.explicitHashKey(BigInteger.TWO.pow(127).toString()));
            Server.shared().now();
            assertThat(hose.keys("data")).isEmpty();

            source.put(
                    "x".repeat(600_000),
                    request -> request.explicitHashKey(BigInteger.TWO.pow(127).toString()));
            Server.shared().now();

            assertThat(hose.decompressed("data"))
                    .map(Decompressed::text)
                    .map(String::length)
                    .containsExactly(1_200_000);
            assertThat(hose.flush().decompressed("data"))
                    .map(Decompressed::text)
                    .map(String::length)
                    .containsExactlyInAnyOrder(1_200_000, 4);
        }
    }

    @Test
    void withAFunctionTheIntervalFollowsTheFunctionsOwn() {
        TestFunction function = TestFunction.transforming(TestFunction::ok);
        try (TestFirehose hose = TestFirehose.toS3(house, processors(function.asProcessor()))) {
            hose.put("a");
            server.advanceClock(Duration.ofSeconds(59));
            assertThat(function.calls()).isEmpty();
            server.advanceClock(Duration.ofSeconds(1));
            assertThat(function.calls()).hasSize(1);
            server.advanceClock(Duration.ofSeconds(299));
            assertThat(hose.keys("data")).isEmpty();
            server.advanceClock(Duration.ofSeconds(1));
            assertThat(hose.bodies("data")).containsExactly("a");

            hose.put("b");
            server.advanceClock(Duration.ofMinutes(6));
            assertThat(hose.bodies("data")).as("after one jump over both").containsExactly("a", "b");
        }
    }

    @Test
    void aBackupHasHintsOfItsOwn() {
        try (TestFirehose hose = TestFirehose.toS3(
                house, TestFirehose.BACKUP.replace("}", ", BufferingHints: {SizeInMBs: 1, IntervalInSeconds: 60}}"))) {
            hose.put("a");

            server.advanceClock(Duration.ofSeconds(60));

            assertThat(List.of(hose.bodies("backup"), hose.bodies("data"))).containsExactly(List.of("a"), List.of());
        }
    }

    @Test
    void anUpdateAppliesToWhatIsBufferedAlready() {
        TestFunction function = TestFunction.transforming(text -> TestFunction.ok(text.toUpperCase(Locale.ROOT)));
        try (TestFirehose hose = TestFirehose.toS3(house, processors(function.asProcessor()))) {
            hose.put("staged");
            server.advanceClock(Duration.ofSeconds(60));
            hose.put("waiting");

            hose.updateS3("Prefix: '~/moved/', ProcessingConfiguration: {Enabled: false}, "
                    + TestFirehose.BACKUP.replace("Configuration", "Update"));
            hose.put("+later").flush();

            assertThat(hose.bodies("moved")).containsExactlyInAnyOrder("STAGED", "waiting+later");
            assertThat(hose.keys("moved")).allMatch(key -> key.contains(hose.name() + "-2-"));
            assertThat(hose.bodies("backup")).containsExactly("+later");
        }
    }

    @Test
    void theServersCapShortensEveryWait(@TempDir Path data) {
        try (Server capped = Launch.on(data)
                .with("--max-buffer-seconds", 0)
                .withFrozenClock()
                .start()) {
            TestFirehose hose = TestFirehose.toS3(
                    Lakehouse.local(capped),
                    TestFirehose.BACKUP + ", "
                            + processors(
                                    TestFunction.transforming(TestFunction::ok).asProcessor()));

            hose.put("a");

            eventually().untilAsserted(() -> assertThat(hose.bodies("")).containsExactly("a", "a"));
            assertThat(hose.destination("ExtendedS3")
                            .at("/BufferingHints/IntervalInSeconds")
                            .asInt())
                    .isEqualTo(300);
        }
    }
}
