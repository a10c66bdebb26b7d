package dev.millrace.acceptance.triggers;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.triggers.TestTrigger.reportingToBucket;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Lambda's rules for a function that fails. */
class FailuresTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final String PARTIAL = "FunctionResponseTypes: ['ReportBatchItemFailures']";
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX").withZone(ZoneOffset.UTC);

    private final Server server = Server.frozen();
    private final TestStream stream = TestStream.create(server.kinesis(), 1);

    @AfterEach
    void deleteStream() {
        stream.delete();
    }

    @Test
    @Tag("store")
    void aPoisonRecordBlocksItsShardUntilItsRetriesRunOutAndIsThenReported() {
        Handler handler = Handler.choking();
        List<String> numbers = put("a", "poison");
        Instant arrival = server.now();

        try (TestTrigger trigger = create(handler, "MaximumRetryAttempts: 2")) {
            put("later");
            server.advanceClock(MINUTE);
            assertThat(handler.batches()).containsExactly("a poison", "a poison");
            assertThat(trigger.describe().lastProcessingResult()).isEqualTo("PROBLEM: Function call failed");
            assertThat(trigger.reports()).isEmpty();

            Instant end = server.advanceClock(MINUTE);
            assertThat(handler.batches()).containsExactly("a poison", "a poison", "a poison", "later");
            JsonNode report = trigger.reports().get(0);
            String id = report.at("/requestContext/requestId").asText();
            assertThat(json(report.get("payload").asText()))
                    .isEqualTo(handler.events().get(0));
            assertThat((JsonNode) Json.merged(report, json("{payload: null}"))).isEqualTo(json("""
                {requestContext: {requestId: '%s', functionArn: '%s', condition: 'RetryAttemptsExhausted', approximateInvokeCount: 3},
                 responseContext: {statusCode: 200, executedVersion: '$LATEST', functionError: 'Unhandled'},
                 version: '1.0', timestamp: '%s',
                 KinesisBatchInfo: {shardId: 'shardId-000000000000', startSequenceNumber: '%s', endSequenceNumber: '%s',
                   approximateArrivalOfFirstRecord: '%6$s', approximateArrivalOfLastRecord: '%6$s', batchSize: 2, streamArn: '%7$s'}}""".formatted(
                            UUID.fromString(id),
                            handler.function().arn(),
                            TIME.format(end),
                            numbers.get(0),
                            numbers.get(1),
                            TIME.format(arrival),
                            stream.arn())));
            String second = TIME.format(end).substring(0, 19);
            assertThat(trigger.reportKeys())
                    .containsExactly("aws/lambda/%s/shardId-000000000000/%s/%s-%s"
                            .formatted(
                                    trigger.id(),
                                    second.substring(0, 10).replace('-', '/'),
                                    second.replace(':', '.'),
                                    id));
            assertThat(trigger.describe().lastProcessingResult()).isEqualTo("OK");
        }
    }

    @Test
    void thePauseDoublesFromAQuarterOfASecondToAMinuteAndAFlushCutsItShort() {
        Handler handler = Handler.choking();
        put("poison");

        try (TestTrigger trigger = create(handler, "")) {
            int calls = 1;
            for (long pause : List.of(250, 500, 1000, 2000, 4000, 8000, 16_000, 32_000, 60_000, 60_000)) {
                server.advanceClock(Duration.ofMillis(pause - 1));
                assertThat(handler.batches()).hasSize(calls);
                server.advanceClock(Duration.ofMillis(1));
                assertThat(handler.batches()).hasSize(++calls);
            }
            assertThat(trigger.flush()).startsWith("Function call failed").contains("boom");
            assertThat(handler.batches()).hasSize(calls + 1);
        }
    }

    @Test
    void recordsPastTheMaximumAgeAreReportedAndYoungerOnesOfTheirBatchAreDelivered() {
        Handler handler = Handler.choking();
        put("never called");
        server.advanceClock(Duration.ofSeconds(40));
        put("poison");
        server.advanceClock(Duration.ofSeconds(40));
        put("young");

        try (TestTrigger trigger = create(handler, "MaximumRecordAgeInSeconds: 60")) {
            server.advanceClock(Duration.ofSeconds(20));
            assertThat(trigger.reports()).hasSize(1);
            server.advanceClock(Duration.ofMillis(1));

            assertThat(handler.batches()).containsExactly("poison young", "poison young", "young");
            assertThat(trigger.reportSummaries())
                    .containsExactly("RecordAgeExceeded 1 [never called]", "RecordAgeExceeded 2 [poison]");
            assertThat(trigger.reports()).noneMatch(report -> report.has("responseContext"));
        }
    }

    @Test
    @Tag("store")
    void withoutLimitsABatchIsRetriedUntilTheStreamsRetentionEnds() {
        Handler handler = Handler.choking();
        put("poison");

        try (TestTrigger trigger = create(handler, "")) {
            server.advanceClock(Duration.ofHours(23));
            put("later");
            assertThat(trigger.reports()).isEmpty();
            server.advanceClock(Duration.ofHours(2));

            assertThat(handler.batches()).containsExactly("poison", "poison", "later");
            assertThat(trigger.reportSummaries()).containsExactly("RecordAgeExceeded 2 [poison]");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {404, 429, 500, 502, 503})
    void aFunctionThatCannotBeInvokedUsesUpNoRetries(int status) {
        Handler handler = Handler.answering(event -> StubServer.Reply.of(status, "{}"));
        put("a");

        try (TestTrigger trigger = create(
                handler, "MaximumRetryAttempts: 0, BisectBatchOnFunctionError: true, MaximumRecordAgeInSeconds: 150")) {
            passMinutes(2);
            assertThat(handler.batches()).containsExactly("a", "a", "a");
            assertThat(trigger.reports()).isEmpty();
            passMinutes(1);
            assertThat(trigger.reportSummaries()).containsExactly("RecordAgeExceeded 1 [a]");
        }
    }

    @Test
    void bisectionNarrowsABatchToItsPoisonAndOnlyThenCountsRetries() {
        Handler handler = Handler.choking();
        put("a", "b", "poison", "d", "e");

        try (TestTrigger trigger = create(handler, "BisectBatchOnFunctionError: true, MaximumRetryAttempts: 1")) {
            passMinutes(1);

            assertThat(handler.batches())
                    .containsExactly("a b poison d e", "a b poison", "a b", "poison", "poison", "d e");
            assertThat(trigger.reportSummaries()).containsExactly("RetryAttemptsExhausted 2 [poison]");
        }
    }

    @Test
    void aPartialResponseIsRetriedFromItsLowestFailureAndUsesUpRetries() {
        Handler handler = reportingPoison();
        put("a", "poison1", "c", "poison2");

        try (TestTrigger trigger = create(handler, PARTIAL + ", MaximumRetryAttempts: 1")) {
            passMinutes(1);

            assertThat(handler.batches()).containsExactly("a poison1 c poison2", "poison1 c poison2");
            assertThat(trigger.reportSummaries()).containsExactly("RetryAttemptsExhausted 2 [poison1, c, poison2]");
            assertThat(trigger.reports()
                            .get(0)
                            .at("/responseContext/functionError")
                            .isNull())
                    .isTrue();
        }
    }

    @Test
    void withBisectionAPartialResponseSplitsAtItsFailure() {
        Handler handler = reportingPoison();
        put("a", "b", "c", "poison", "e");

        try (TestTrigger trigger =
                create(handler, PARTIAL + ", BisectBatchOnFunctionError: true, MaximumRetryAttempts: 0")) {
            assertThat(handler.batches()).containsExactly("a b c poison e", "poison e", "poison", "e");
            assertThat(trigger.reportSummaries()).containsExactly("RetryAttemptsExhausted 1 [poison]");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            null | 0
            `` | 0
            "" | 0
            [] | 0
            {} | 0
            {"batchItemFailures": []} | 0
            {"batchItemFailures": null} | 0
            {"other": {"batchItemFailures": 1}, "batchItemFailures": [{"itemIdentifier": "SECOND"}]} | 1
            {"batchItemFailures": [{"itemIdentifier": ""}]} | 2
            {"batchItemFailures": [{"itemIdentifier": null}]} | 2
            {"batchItemFailures": [{"itemIdentifier": "SECOND"}, {"itemIdentifier": "7"}]} | 2
            {"batchItemFailures": [{"id": "SECOND"}]} | 2
            {"batchItemFailures": [{"itemIdentifier": "SECOND", "why": "no"}]} | 2
            {"batchItemFailures": ["SECOND"]} | 2
            {"batchItemFailures": [{"itemIdentifier": "SECOND"} | 2
            """)
    void eachFormOfReplyFailsTheRecordsThatLambdaWould(String reply, int failed) {
        String second = put("a", "b").get(1);
        Handler handler = Handler.answering(event -> StubServer.Reply.of(200, reply.replace("SECOND", second)));

        try (TestTrigger trigger = create(handler, PARTIAL + ", MaximumRetryAttempts: 0")) {
            assertThat(handler.batches()).containsExactly("a b");
            assertThat(trigger.reports().stream()
                            .mapToInt(report ->
                                    report.at("/KinesisBatchInfo/batchSize").asInt())
                            .sum())
                    .isEqualTo(failed);
        }
    }

    @Test
    void aPartialResponseMeansNothingUnlessItWasAskedFor() {
        put("poison");
        try (TestTrigger trigger = create(reportingPoison(), "MaximumRetryAttempts: 0")) {
            assertThat(trigger.describe().lastProcessingResult()).isEqualTo("OK");
            assertThat(trigger.reports()).isEmpty();
        }
    }

    @Test
    void aRecordThatNoEventCanHoldIsReportedWithoutACall() {
        Handler handler = Handler.succeeding();
        server.kinesis()
                .updateMaxRecordSize(request -> request.streamARN(stream.arn()).maxRecordSizeInKiB(10_240));
        put("before");
        stream.put("x".repeat(5 << 20));
        passMinutes(1);
        put("after");

        try (TestTrigger trigger = create(handler, "")) {
            assertThat(handler.batches()).containsExactly("before", "after");
            assertThat(trigger.reportSummaries())
                    .singleElement(STRING)
                    .startsWith("MaximumPayloadSizeExceeded 1 [xxx")
                    .hasSizeGreaterThan(5 << 20);
        }
    }

    @Test
    void withoutADestinationWhatIsGivenUpIsLogged() {
        Handler handler = Handler.choking();
        String number = put("poison", "b").get(0);

        try (TestTrigger trigger = TestTrigger.create(
                        server, stream.arn(), handler, "BatchSize: 1, MaximumRetryAttempts: 0")
                .settle()) {
            assertThat(handler.batches()).containsExactly("poison", "b");
            assertThat(server.log())
                    .contains("%s expiredRecords=1 shard=shardId-000000000000 records=1 from=%s"
                            .formatted(trigger.id(), number));
        }
    }

    private TestTrigger create(Handler handler, String members) {
        return TestTrigger.create(
                        server, stream.arn(), handler, reportingToBucket() + (members.isEmpty() ? "" : ", " + members))
                .settle();
    }

    private List<String> put(String... texts) {
        return Stream.of(texts).map(text -> stream.put(text).sequenceNumber()).toList();
    }

    private void passMinutes(int count) {
        for (int minute = 0; minute < count; minute++) {
            server.advanceClock(MINUTE);
        }
    }

    /** It lists the poison records from last to first. */
    private static Handler reportingPoison() {
        return Handler.answering(event -> StubServer.Reply.of(
                200,
                Handler.recordsOf(event)
                        .filter(record -> Handler.textOf(record).startsWith("poison"))
                        .map(record -> "{\"itemIdentifier\": " + record.at("/kinesis/sequenceNumber") + "}")
                        .sorted(Comparator.reverseOrder())
                        .collect(joining(",", "{\"batchItemFailures\": [", "]}"))));
    }
}
