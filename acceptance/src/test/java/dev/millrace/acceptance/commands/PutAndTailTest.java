package dev.millrace.acceptance.commands;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Users.allow;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Aggregates;
import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.core.SdkBytes;

class PutAndTailTest {
    private final Server server = Server.shared();
    private final Cli cli = Cli.of(server);

    @TempDir
    Path directory;

    @AfterEach
    void endFaults() {
        server.raw().post("/_millrace/faults", "{\"rules\": []}").success();
    }

    @Test
    void onlyTheEntriesThatFailAreSentAgain() throws IOException {
        TestStream stream = TestStream.create(server.kinesis(), 2);
        List<String> lines = IntStream.range(0, 1200)
                .mapToObj(number -> "{\"user\": \"Zo\u00eb " + number + "\"}")
                .toList();
        Path file = Files.writeString(directory.resolve("saved.jsonl"), "\ufeff" + String.join("\r\n\r\n", lines));
        inject("{effect: 'fail', operation: 'PutRecords', count: 2}, {effect: 'throttle', perEntry: true, share: 0.3}");

        JsonNode totals = Json.json(cli.run("put", stream.arn(), file, "--key-field", "user", "--json")
                .successfulOutput());

        assertThat(stream.readTexts()).hasSameSizeAs(lines).containsAll(lines);
        assertThat(stream.readAll())
                .allSatisfy(
                        record -> assertThat(record.data().asUtf8String()).contains('"' + record.partitionKey() + '"'));
        assertThat(totals.get("lines").asInt()).isEqualTo(1200);
        assertThat(totals.get("retries"))
                .isEqualTo(server.raw().get("/_millrace/faults").success().at("/hits/1"));
    }

    @Test
    void linesWithOneKeyKeepTheirOrderUnderThrottling() throws IOException {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        List<String> lines = IntStream.range(0, 60).mapToObj(Integer::toString).toList();
        inject("{effect: 'throttle', perEntry: true, share: 0.3}");

        JsonNode totals = Json.json(
                cli.run("put", stream.name(), Files.write(directory.resolve("lines"), lines), "--key", "k", "--json")
                        .successfulOutput());

        assertThat(totals.get("retries").asInt()).isPositive();
        assertThat(stream.readTexts()).isEqualTo(lines);
    }

    @Test
    void eachKeyOfAFieldKeepsItsOrderUnderThrottling() throws IOException {
        TestStream stream = TestStream.create(server.kinesis(), 2);
        List<String> lines = IntStream.range(0, 4000)
                .mapToObj(number -> "{\"user\": " + number / 5 + ", \"number\": " + number + "}")
                .toList();
        inject("{effect: 'throttle', perEntry: true, share: 0.2}");

        cli.run("put", stream.name(), Files.write(directory.resolve("lines"), lines), "--key-field", "user")
                .successfulOutput();

        // The sort is stable, so it keeps the order within each key.
        assertThat(stream.readTexts().stream()
                        .sorted(Comparator.comparing(
                                line -> Json.json(line).get("user").asInt())))
                .containsExactlyElementsOf(lines);
    }

    @Test
    void aBadLineStopsAFileBeforeItBeginsAndAPipeAfterTheLinesBeforeIt() throws IOException {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        Path file = Files.writeString(directory.resolve("lines"), "one\ntwo\n" + "x".repeat(1 << 20) + "\nfour\n");

        assertThat(cli.run("put", stream.name(), file).refusal(1))
                .contains("Line 3", "1048576 bytes", "nothing was put");
        assertThat(stream.readTexts()).isEmpty();

        assertThat(cli.inShell("\"$@\" -q < '" + file + "'", "put", stream.name())
                        .awaitExit()
                        .refusal(1))
                .contains("Line 3", "the 2 lines before it were put");
        assertThat(stream.readTexts()).containsExactly("one", "two");
    }

    @Test
    void aLineFromAPipeIsPutWhileThePipeStaysOpen() throws IOException {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        Path pipe = directory.resolve("pipe");
        Program.run("mkfifo", pipe.toString()).successfulOutput();

        try (Program put = cli.inShell("exec \"$@\" < '" + pipe + "'", "put", stream.name())) {
            try (OutputStream typed = Files.newOutputStream(pipe)) {
                typed.write("a\n".getBytes(UTF_8));
                eventually().until(() -> stream.readTexts().equals(List.of("a")));
            }
            assertThat(put.awaitExit().successfulOutput()).startsWith("Put 1 line to");
        }
    }

    @Test
    void whenItGivesUpItSaysHowFarItCame() throws IOException {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        inject("{effect: 'throttle', perEntry: true}");

        assertThat(cli.run(
                                "put",
                                stream.name(),
                                Files.writeString(directory.resolve("lines"), "\none\n"),
                                "--retry-seconds",
                                0,
                                "-q")
                        .refusal(1))
                .contains("Gave up", "ProvisionedThroughputExceededException", "0 lines were put", "before line 2");
    }

    @Test
    void aProducerNeedsNoRightButToPut() throws IOException {
        try (Server secured = new Users()
                .user("producer", allow("kinesis:PutRecords", "*"))
                .launch(directory.resolve("data"))
                .start()) {
            TestStream stream = TestStream.create(secured.kinesis(), 1);
            Cli producer = Cli.at(secured.tlsEndpoint()).as("producer");
            Path file = Files.writeString(directory.resolve("lines"), "signed\n");

            assertThat(producer.run("put", stream.name(), file).refusal(1)).contains("--ca-bundle");
            producer.run("put", stream.name(), file, "--ca-bundle", secured.selfSignedCertificate())
                    .successfulOutput();

            assertThat(stream.readTexts()).containsExactly("signed");
            assertThat(Cli.of(secured).as("producer").run("tail", stream.name()).refusal(1))
                    .contains("AccessDeniedException", "kinesis:ListShards");
        }
    }

    @Test
    @Tag("store")
    void tailKeepsAKeyInOrderThroughReshardsFaultsAndExpiredIterators() {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        stream.put("before");
        stream.scaleTo(2);
        try (Program tail = cli.start("tail", stream.name(), "--count", 4)) {
            eventually().until(() -> tail.errors().startsWith("Following"));
            inject(
                    "{effect: 'throttle', operation: 'GetRecords', count: 3}, {effect: 'loseReply', operation: 'GetRecords', count: 2}");
            stream.put("1");
            eventually().until(() -> tail.output().equals("1\n"));
            server.advanceClock(Duration.ofMinutes(6));
            stream.put("2");
            stream.scaleTo(4);
            stream.put("3\n");
            stream.scaleTo(2);
            stream.put("4");

            assertThat(tail.awaitExit().successfulOutput()).isEqualTo("1\n2\n3\n4\n");
        }
        assertThat(cli.run("tail", stream.name(), "--no-follow").successfulOutput())
                .isEqualTo("before\n1\n2\n3\n4\n");
    }

    @Test
    void tailPrintsJsonFromATimeWithAggregatesUnpackedWhateverTheirShard() {
        TestStream stream = TestStream.create(server.kinesis(), 8);
        stream.put("early");
        server.advanceClock(Duration.ofSeconds(10));
        byte[] aggregate = Aggregates.of(List.of("a\"b", "c"), "caf\u00e9\n".getBytes(UTF_8), new byte[] {-1});
        Instant from = server.now().minusSeconds(5);
        stream.put("", request -> request.data(SdkBytes.fromByteArray(aggregate)));

        List<JsonNode> lines = cli.run("tail", stream.name(), "--from", from, "--no-follow", "--json")
                .successfulOutput()
                .lines()
                .map(Json::json)
                .toList();

        assertThat(lines).hasSize(2);
        assertThat(lines.get(0).get("partitionKey").asText()).isEqualTo("a\"b");
        assertThat(lines.get(0).get("data").asText()).isEqualTo("caf\u00e9\n");
        assertThat(lines.get(1).get("dataBase64").asText()).isEqualTo("/w==");
        assertThat(lines.get(1).get("subSequenceNumber").asInt()).isEqualTo(1);
        assertThat(Instant.parse(lines.get(1).get("arrivalTime").asText())).isAfter(from);
    }

    @Test
    void tailEndsQuietlyWhenItsPipeIsClosed() {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        stream.putAll(TestStream.entries(100, 10_000));

        assertThat(cli.inShell("{ \"$@\"; echo $? >&2; } | head -c 1", "tail", stream.name(), "--from", "oldest", "-q")
                        .awaitExit()
                        .errors())
                .isEqualTo("0\n");
    }

    @Test
    @Tag("slow")
    void aMillionLinesPassAThrottledStreamThatIsReshardedMeanwhile() throws IOException {
        int count = 1_000_000;
        Path file = Files.write(
                directory.resolve("million"),
                IntStream.range(0, count).mapToObj(Integer::toString).toList());
        try (Server limited =
                Launch.on(directory.resolve("data")).with("--limits", "aws").start()) {
            TestStream stream = TestStream.create(limited.kinesis(), 8);
            try (Program tail = Cli.of(limited).start("tail", stream.name(), "--from", "oldest", "--count", count);
                    Program put = Cli.of(limited).start("put", stream.name(), file, "--json")) {
                for (int shards : new int[] {16, 12, 20}) {
                    long reports = put.errors().lines().count();
                    eventually().until(() -> put.errors().lines().count() > reports + 2);
                    stream.scaleTo(shards);
                }
                assertThat(put.handle().isAlive()).isTrue();

                assertThat(Json.json(put.awaitExit().successfulOutput())
                                .get("retries")
                                .asLong())
                        .isPositive();
                assertThat(put.errors()).contains(" of 1000000, retries: ");
                assertThat(tail.awaitExit()
                                .successfulOutput()
                                .lines()
                                .mapToInt(Integer::parseInt)
                                .sorted()
                                .toArray())
                        .isEqualTo(IntStream.range(0, count).toArray());
            }
        }
    }

    private void inject(String rules) {
        server.raw()
                .post("/_millrace/faults", Json.json("{rules: [" + rules + "]}").toString())
                .success();
    }
}
