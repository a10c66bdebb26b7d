package dev.millrace.acceptance.stored;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Users;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/**
 * Saves the {@link Sample} of today's formats, for each store. Its name keeps it out of the test runs, and {@code
 * docs/storage-format.md} has its command.
 *
 * <p>{@link SampleSuite} expects the same of every sample, so the scenarios may be added to and not changed.
 */
@Tag("store")
class SampleWriter {
    /** Raise it when a format changes after this version has been released. */
    private static final String VERSION = "2";

    private final Path data = Repository.newScratchDirectory();
    private final SampleStubs stubs = new SampleStubs("the writer");
    private final Sample sample = new Sample(VERSION, Launch.ON_KAFKA);

    @Test
    void write() throws IOException {
        assertThat(sample.directory())
                .as("A sample is never replaced. Delete it first if its version is unreleased")
                .doesNotExist();
        runWithCredentials();
        Launch launch = sample.launchOn(data)
                .withClockFrozenAt(Sample.TIME.toEpochMilli())
                .with("--config", stubs.configuration(true));
        runToACleanStop(launch);
        runUntilKilled(launch.inOwnProcess().with("--transition-seconds", 60));
        assertNoTraceOfThisMachine();
    }

    /** Signatures need the real clock, so this run stores nothing that has a time. */
    private void runWithCredentials() throws IOException {
        try (Server server =
                sample.launchOn(data).with("--config", new Users().save()).start()) {
            new LakeScenario(server).claimBucket();
            server.stop();
        }
        Files.delete(data.resolve("tls/cert.pem"));
    }

    private void runToACleanStop(Launch launch) {
        try (Server server = launch.start()) {
            // A cluster calls the roll only if it has a second node.
            try (Server second = sample.onKafka() ? launch.start() : null) {
                new StreamScenario(server).write();
                if (second != null) {
                    second.stop();
                }
            }
            server.advanceClock(Duration.ofMinutes(1));
            new LakeScenario(server).write();
            new DeliveryScenario(server).write();
            new LeaseScenario(server).write();
            server.stop();
        }
    }

    /** All that this run stores stays in SQLite's log, which takes several pages for each write. So it is short. */
    private void runUntilKilled(Launch launch) throws IOException {
        try (Server server = launch.start()) {
            StreamScenario streams = new StreamScenario(server);
            streams.leaveUnfinished();
            new DeliveryScenario(server).leaveWaiting();
            String iterator = streams.orders().iterator(ShardIteratorType.TRIM_HORIZON);
            ObjectNode answers = ApiSnapshot.of(server);
            server.program().close();
            sample.save(data, answers, Map.of("iterator", iterator, "bulkAction", stubs.lastBulkAction));
        }
    }

    private void assertNoTraceOfThisMachine() throws IOException {
        assertThat(Stream.concat(
                        sample.files().values().stream(),
                        sample.onKafka() ? sample.topics().values("") : Stream.empty()))
                .map(bytes -> new String(bytes, UTF_8))
                .noneMatch(text -> text.contains(Repository.ROOT.toString()));
    }
}
