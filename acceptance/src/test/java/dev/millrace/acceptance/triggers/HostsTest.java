package dev.millrace.acceptance.triggers;

import static dev.millrace.acceptance.harness.Json.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Ports;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Functions, queues and topics at addresses in the configuration file. */
class HostsTest {
    private static final String QUEUE = "arn:aws:sqs:us-east-1:000000000000:failures";
    private static final String TOPIC = "arn:aws:sns:us-east-1:000000000000:failures";
    private static final String ROLE = "arn:aws:iam::000000000000:role/service/worker";
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private static final AtomicReference<Handler.Script> EMULATOR = new AtomicReference<>();
    private static final Handler HANDLER =
            Handler.answering(event -> EMULATOR.get().answer(event));
    private static final List<StubServer.Call> MESSAGES = new CopyOnWriteArrayList<>();
    private static final AtomicBoolean MESSAGING_IS_DOWN = new AtomicBoolean();
    private static final String MESSAGING = StubServer.serve("/messaging-" + UUID.randomUUID(), call -> {
        MESSAGES.add(call);
        return MESSAGING_IS_DOWN.get() ? StubServer.Reply.of(503, "<Error/>") : StubServer.Reply.of(200, "<Response/>");
    });

    private static Server server;

    private final TestStream stream = TestStream.create(server.kinesis(), 1);

    @BeforeAll
    static void start() throws IOException {
        Path data = Repository.newScratchDirectory();
        Path config = Files.writeString(data.resolve("millrace.yaml"), """
                functions:
                  emulated: {url: "%1$s", role: "%2$s"}
                  hasty: {url: "%1$s", timeout-seconds: 1}
                  absent: http://127.0.0.1:%3$d/
                endpoints:
                  "%4$s": %6$s/000000000000/failures
                  "%5$s": {url: "%6$s/", sign: true}
                """.formatted(
                        HANDLER.function().url(), ROLE, Ports.free(1).get(0), QUEUE, TOPIC, MESSAGING));
        server = Launch.on(data.resolve("data"))
                .with("--config", config)
                .withFrozenClock()
                .start();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @BeforeEach
    void reset() {
        HANDLER.function().calls().clear();
        MESSAGES.clear();
        MESSAGING_IS_DOWN.set(false);
        EMULATOR.set(event -> Handler.isPoisoned(event) ? TestFunction.thrown() : Handler.DONE);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            200 | {"errorMessage": "boom", "errorType": "Error", "stackTrace": []} | 1
            200 | {"errorType": "Runtime.ExitError"} | 1
            200 | Task timed out after 3.00 seconds | 1
            502 | crashed | 1
            200 | {"result": {"errorMessage": "only data"}} | 0
            """)
    void aHostThatSendsNoErrorHeaderIsJudgedByItsBody(int status, String body, int reports) {
        EMULATOR.set(event -> StubServer.Reply.of(status, body));
        stream.put("a");

        try (TestTrigger trigger = create("emulated", TestTrigger.reportingToBucket())) {
            assertThat(HANDLER.batches()).containsExactly("a");
            assertThat(trigger.reportSummaries())
                    .isEqualTo(Collections.nCopies(reports, "RetryAttemptsExhausted 1 [a]"));
        }
    }

    @Test
    void lambdaItselfIsJudgedByItsHeaderAlone() {
        Handler real = Handler.answering(event -> StubServer.Reply.of(200, "{\"errorMessage\": \"only data\"}"));
        stream.put("a");

        try (TestTrigger trigger = create(real.function().name(), TestTrigger.reportingToBucket())) {
            assertThat(trigger.describe().lastProcessingResult()).isEqualTo("OK");
        }
    }

    @Test
    void aTimeOutIsTheFunctionsErrorAndAnAbsentHostIsNot() {
        CompletableFuture<StubServer.Reply> late = new CompletableFuture<>();
        EMULATOR.set(event -> late.join());
        stream.put("a");

        try (TestTrigger hasty = create("hasty", TestTrigger.reportingToBucket());
                TestTrigger absent = create("absent", TestTrigger.reportingToBucket())) {
            assertThat(absent.flush()).contains("Cannot connect");
            assertThat(absent.reports()).isEmpty();
            assertThat(hasty.reportSummaries()).containsExactly("RetryAttemptsExhausted 1 [a]");
        } finally {
            late.complete(Handler.DONE);
        }
    }

    @Test
    void aHostGetsOneCallAtATimeAndItsRoleIsInTheEvent() {
        AtomicInteger underWay = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        EMULATOR.set(event -> {
            most.accumulateAndGet(underWay.incrementAndGet(), Math::max);
            assertThat(stream.shards()).hasSize(1);
            underWay.decrementAndGet();
            return Handler.DONE;
        });
        stream.putAll(IntStream.range(0, 50)
                .mapToObj(key -> TestStream.entry("k" + key, new byte[1]))
                .toList());

        try (TestTrigger trigger = create("emulated", "BatchSize: 1, ParallelizationFactor: 10")) {
            assertThat(trigger.flush()).isEmpty();
            assertThat(HANDLER.texts()).hasSize(50);
            assertThat(most).hasValue(1);
            assertThat(HANDLER.events()
                            .get(0)
                            .at("/Records/0/invokeIdentityArn")
                            .asText())
                    .isEqualTo(ROLE);
        }
    }

    @Test
    void aQueueAndATopicGetTheReportWithoutTheRecords() {
        String number = stream.put("poison & more").sequenceNumber();

        create("emulated", TestTrigger.reportingTo(QUEUE)).close();
        create("hasty", TestTrigger.reportingTo(TOPIC)).close();

        assertThat(MESSAGES).hasSize(2);
        Map<String, String> sent = formOf(MESSAGES.get(0));
        Map<String, String> published = formOf(MESSAGES.get(1));
        assertThat(sent)
                .containsEntry("Action", "SendMessage")
                .containsEntry("QueueUrl", MESSAGING + "/000000000000/failures");
        assertThat(published).containsEntry("Action", "Publish").containsEntry("TopicArn", TOPIC);
        assertThat(MESSAGES.get(0).header("Authorization"))
                .contains("Credential=anonymous/", "/us-east-1/sqs/aws4_request");
        assertThat(MESSAGES.get(1).header("Authorization")).contains("Credential=test/", "/us-east-1/sns/aws4_request");
        for (JsonNode report : List.of(json(sent.get("MessageBody")), json(published.get("Message")))) {
            assertThat(report.at("/KinesisBatchInfo/startSequenceNumber").asText())
                    .isEqualTo(number);
            assertThat(report.has("payload")).isFalse();
        }
    }

    @Test
    void aFailingDestinationHoldsTheShardAndThenGetsTheSameReport() {
        MESSAGING_IS_DOWN.set(true);
        stream.put("poison");
        stream.put("next");

        try (TestTrigger trigger = create("emulated", "BatchSize: 1, " + TestTrigger.reportingTo(QUEUE))) {
            server.advanceClock(Duration.ofHours(1));
            assertThat(HANDLER.batches()).containsExactly("poison");
            assertThat(trigger.describe().lastProcessingResult()).contains("on-failure destination");

            MESSAGING_IS_DOWN.set(false);
            server.advanceClock(MINUTE);
            assertThat(HANDLER.batches()).containsExactly("poison", "next");
            assertThat(MESSAGES)
                    .extracting(StubServer.Call::text)
                    .hasSize(3)
                    .containsOnly(MESSAGES.get(0).text());
        }
    }

    @Test
    void recordsThatExpireWhileTheDestinationFailsAreLetGo() {
        MESSAGING_IS_DOWN.set(true);
        List.of("poison 1", "poison 2", "poison 3").forEach(stream::put);
        try (TestTrigger trigger = create("emulated", "BatchSize: 1, " + TestTrigger.reportingTo(QUEUE))) {
            server.advanceClock(Duration.ofHours(25));
            stream.put("next");

            assertThat(trigger.flush()).isEmpty();
            assertThat(HANDLER.batches()).containsExactly("poison 1", "next");
            assertThat(server.log()).contains("They expired while the on-failure destination was failing");
        }
    }

    private TestTrigger create(String function, String members) {
        return TestTrigger.create(
                        server, TestTrigger.request(stream.arn(), function, "MaximumRetryAttempts: 0, " + members))
                .settle();
    }

    private static Map<String, String> formOf(StubServer.Call call) {
        assertThat(call.header("Content-Type")).startsWith("application/x-www-form-urlencoded");
        return Stream.of(call.text().split("&"))
                .map(pair -> pair.split("=", -1))
                .collect(toMap(pair -> pair[0], pair -> URLDecoder.decode(pair[1], UTF_8)));
    }
}
