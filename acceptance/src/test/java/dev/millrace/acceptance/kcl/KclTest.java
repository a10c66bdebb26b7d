package dev.millrace.acceptance.kcl;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.kcl.KclWorker.Retrieval.FAN_OUT;
import static dev.millrace.acceptance.kcl.KclWorker.Retrieval.POLLING;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.HashSpace;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Ports;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.Shard;

/** The real KCL 3, with nothing but Millrace behind it. */
@Tag("integration")
class KclTest {
    private static final int KEYS = 40;

    private final List<String> written = new ArrayList<>();
    private final Map<String, String> lastNumbers = new HashMap<>();

    /** The two applications run side by side, since each spends most of its time waiting. */
    @Test
    void twoWorkersProcessEachKeyInOrderThroughReshardsARestartAndTheLossOfOne(@TempDir Path data) throws IOException {
        Launch launch = Launch.on(data)
                .inOwnProcess()
                .with("--port", Ports.free(1).get(0))
                .with("--limits", "aws");
        try (Server first = launch.start()) {
            TestStream stream = TestStream.create(first.kinesis(), 4);
            try (Application polling = new Application(first, POLLING, 2, stream);
                    Application fanOut = new Application(first, FAN_OUT, 2, stream)) {
                List<Application> both = List.of(polling, fanOut);
                writeAndAwait(stream, both);
                both.forEach(application -> slowly().until(application::hasLeasesOnEveryWorker));
                // Checked now, because the KCL logs an error whenever one parent of a merge has to wait for the other.
                both.forEach(KclTest::assertMetricsWereTakenAndNothingFailed);

                reshardWhileWriting(stream);
                writeAndAwait(stream, both);
                both.forEach(application -> awaitLeasesOfOpenShardsOnly(application, stream));

                assertThat(first.filteredLog()).isEmpty();
                eventually()
                        .untilAsserted(() -> assertThat(first.raw()
                                        .get("/_millrace/console/applications")
                                        .success())
                                .map(one -> List.of(
                                        one.at("/streams/0").asText(),
                                        one.get("leases").asText(),
                                        one.get("lagMillis").asText()))
                                .hasSize(2)
                                .containsOnly(List.of(stream.name(), "4", "0")));

                Map<Application, Integer> checkpointed = Map.of(
                        polling,
                        polling.processed().size(),
                        fanOut,
                        fanOut.processed().size());
                List<String> beforeRestart = List.copyOf(written);
                first.program().close();
                try (Server second = launch.start()) {
                    writeAndAwait(stream.via(second.kinesis()), both);
                    assertThat(both).allMatch(Application::hasUsedEveryWorker);

                    both.forEach(Application::killLeader);
                    writeAndAwait(stream.via(second.kinesis()), both);
                }

                for (Application application : both) {
                    List<String> processed = application.processed();
                    assertThat(byKey(processed)).isEqualTo(byKey(written));
                    assertThat(processed.subList(checkpointed.get(application), processed.size()))
                            .doesNotContainAnyElementsOf(beforeRestart);
                }
            }
        }
    }

    @Test
    @Tag("slow")
    void oneApplicationReadsSeveralStreams() throws IOException {
        Server server = Server.shared();
        TestStream one = TestStream.create(server.kinesis(), 1);
        TestStream other = TestStream.create(server.kinesis(), 1);
        try (Application application = new Application(server, FAN_OUT, 1, one, other)) {
            write(one);
            writeAndAwait(other, List.of(application));
            other.split(0, HashSpace.MIDDLE);
            writeAndAwait(other, List.of(application));

            eventually()
                    .untilAsserted(
                            () -> assertThat(application.leases("streamName").values())
                                    .map(stream -> stream.split(":", -1)[1])
                                    .containsExactlyInAnyOrder(one.name(), other.name(), other.name()));
            assertThat(application.processed()).containsExactlyInAnyOrderElementsOf(written);
            assertMetricsWereTakenAndNothingFailed(application);
        }
    }

    /** This is why the example's processor lets nothing escape. */
    @Test
    @Tag("slow")
    void aBatchWhoseCodeThrowsIsSkipped() throws IOException {
        TestStream stream = TestStream.create(Server.shared().kinesis(), 1);
        stream.put(KclWorker.POISON);
        stream.put("in the same batch");
        try (Application application = new Application(Server.shared(), POLLING, 1, stream)) {
            Program worker = application.workers().iterator().next();
            eventually().until(() -> worker.errors().contains("Skipping over the following data records"));

            String later = stream.put("in the next batch").sequenceNumber();

            eventually().until(() -> application.leases("checkpoint").containsValue(later));
            assertThat(application.processed()).containsExactly("in the next batch");
        }
    }

    /** Shard 0 becomes 4 and 5, and then 5 and 1 become 6. */
    private void reshardWhileWriting(TestStream stream) {
        write(stream);
        stream.split(0, HashSpace.SIZE.shiftRight(3));
        write(stream);
        stream.merge(5, 1);
    }

    /** Writes one record for each key. */
    private void write(TestStream stream) {
        int round = written.size() / KEYS;
        List<String> texts =
                IntStream.range(0, KEYS).mapToObj(key -> key + " " + round).toList();
        PutRecordsResponse reply = stream.putAll(texts.stream()
                .map(text -> TestStream.entry(keyOf(text), text.getBytes(UTF_8)))
                .toList());
        assertThat(reply.failedRecordCount()).isZero();
        reply.records().forEach(record -> lastNumbers.put(record.shardId(), record.sequenceNumber()));
        written.addAll(texts);
    }

    private void writeAndAwait(TestStream stream, List<Application> applications) {
        write(stream);
        applications.forEach(application ->
                slowly().untilAsserted(() -> assertThat(application.processed()).containsAll(written)));
    }

    /** Each must also have its checkpoint at the shard's last record. */
    private void awaitLeasesOfOpenShardsOnly(Application application, TestStream stream) {
        Map<String, String> expected = stream.openShards().stream()
                .map(Shard::shardId)
                .collect(Collectors.toMap(shard -> shard, lastNumbers::get));
        slowly().untilAsserted(
                        () -> assertThat(application.leases("checkpoint")).isEqualTo(expected));
    }

    private static void assertMetricsWereTakenAndNothingFailed(Application application) {
        for (Program worker : application.workers()) {
            slowly().until(() -> worker.output().contains(KclWorker.METRICS_TAKEN));
            assertThat(Libraries.problemsLoggedBy(worker)).isEmpty();
        }
    }

    /** Leaves the processors to the workers. */
    private static ConditionFactory slowly() {
        return eventually().pollInterval(Duration.ofMillis(250));
    }

    /** The KCL may repeat records after a lease has moved, so only the first of each counts. */
    private static Map<String, List<String>> byKey(List<String> texts) {
        return texts.stream().distinct().collect(Collectors.groupingBy(KclTest::keyOf));
    }

    private static String keyOf(String text) {
        return text.substring(0, text.indexOf(' '));
    }
}
