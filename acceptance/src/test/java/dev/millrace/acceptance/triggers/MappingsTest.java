package dev.millrace.acceptance.triggers;

import static dev.millrace.acceptance.harness.Json.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.assertj.core.api.AbstractStringAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.lambda.LambdaClient;
import software.amazon.awssdk.services.lambda.model.CreateEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.CreateEventSourceMappingResponse;
import software.amazon.awssdk.services.lambda.model.EventSourceMappingConfiguration;
import software.amazon.awssdk.services.lambda.model.Filter;
import software.amazon.awssdk.services.lambda.model.GetEventSourceMappingResponse;
import software.amazon.awssdk.services.lambda.model.LambdaException;

class MappingsTest {
    private final Server server = Server.shared();
    private final LambdaClient lambda = server.lambda();
    private final TestStream stream = TestStream.create(server.kinesis(), 1);
    private final Handler handler = Handler.succeeding();

    @Test
    @Tag("store")
    void aMappingHasLambdasDefaultsAndGoesThroughItsStates() {
        CreateEventSourceMappingResponse created = lambda.createEventSourceMapping(request(""));
        TestTrigger trigger = new TestTrigger(server, created.uuid());

        assertThat(created.sdkHttpResponse().statusCode()).isEqualTo(202);
        assertThat(created.lastModified()).isCloseTo(server.now(), within(1, ChronoUnit.MINUTES));
        assertThat((JsonNode) Json.merged(Json.of(created), json("{LastModified: null}")))
                .isEqualTo(json("""
                    {UUID: '%1$s', EventSourceArn: '%2$s', FunctionArn: '%3$s', StartingPosition: 'TRIM_HORIZON',
                     EventSourceMappingArn: 'arn:aws:lambda:us-east-1:000000000000:event-source-mapping:%1$s',
                     BatchSize: 100, MaximumBatchingWindowInSeconds: 0, ParallelizationFactor: 1,
                     TumblingWindowInSeconds: 0, MaximumRetryAttempts: -1, MaximumRecordAgeInSeconds: -1,
                     BisectBatchOnFunctionError: false, FunctionResponseTypes: [], DestinationConfig: {OnFailure: {}},
                     State: 'Creating', StateTransitionReason: 'User action',
                     LastProcessingResult: 'No records processed'}""".formatted(
                                trigger.id(), stream.arn(), handler.function().arn())));
        assertThat(trigger.settle().describe().state()).isEqualTo("Enabled");
        assertThat(trigger.update("BatchSize: 7").state()).isEqualTo("Updating");
        assertThat(trigger.update("Enabled: false").state()).isEqualTo("Disabling");
        assertThat(trigger.settle().describe().state()).isEqualTo("Disabled");
        assertThat(trigger.update("Enabled: true").state()).isEqualTo("Enabling");
        assertThat(lambda.deleteEventSourceMapping(request -> request.uuid(trigger.id()))
                        .state())
                .isEqualTo("Deleting");
        assertFails(404, "ResourceNotFoundException", trigger.settle()::describe)
                .isEqualTo("The resource you requested does not exist.");
    }

    @Test
    void aMappingInTransitionTakesNoChangeAndCallsNothing() {
        try (Server slow = Launch.on(Repository.newScratchDirectory())
                .with("--transition-seconds", 30)
                .withFrozenClock()
                .start()) {
            slow.kinesis().createStream(request -> request.streamName("s").shardCount(1));
            slow.advanceClock(Duration.ofSeconds(30));
            TestStream source = new TestStream(slow.kinesis(), "s");
            source.put("a");
            TestTrigger trigger =
                    TestTrigger.create(slow, source.arn(), handler, "").settle();

            assertFails(400, "ResourceInUseException", () -> trigger.update("BatchSize: 7"));
            assertFails(400, "ResourceInUseException", trigger::close);
            assertThat(handler.batches()).isEmpty();
            slow.advanceClock(Duration.ofSeconds(30));
            assertThat(handler.batches()).containsExactly("a");
        }
    }

    @Test
    void anUpdateChangesOnlyWhatItNamesAndAnEmptyMemberRemoves() {
        try (TestTrigger trigger = TestTrigger.create(server, request("""
                BatchSize: 5, MaximumRetryAttempts: 2, FunctionResponseTypes: ['ReportBatchItemFailures'],
                FilterCriteria: {Filters: [{Pattern: '{"data": {"a": [1]}}'}]}, """ + TestTrigger.reportingToBucket()))) {
            trigger.update("BatchSize: 6, KMSKeyArn: '', ScalingConfig: {}, MetricsConfig: {Metrics: []}");
            GetEventSourceMappingResponse kept = trigger.describe();
            trigger.update("FilterCriteria: {}, FunctionResponseTypes: [], " + TestTrigger.reportingTo(""));
            GetEventSourceMappingResponse emptied = trigger.describe();

            assertThat(List.of(kept.batchSize(), kept.maximumRetryAttempts())).containsExactly(6, 2);
            assertThat(kept.filterCriteria().filters())
                    .extracting(Filter::pattern)
                    .containsExactly("{\"data\": {\"a\": [1]}}");
            assertThat(kept.destinationConfig().onFailure().destination()).endsWith(Lakehouse.BUCKET);
            assertThat(kept.functionResponseTypes()).hasSize(1);
            assertThat(emptied.filterCriteria()).isNull();
            assertThat(emptied.destinationConfig().onFailure().destination()).isNull();
            assertThat(emptied.functionResponseTypes()).isEmpty();
        }
    }

    @Test
    void aSourceAndAFunctionHaveOneMappingHoweverTheFunctionIsNamed() {
        String name = handler.function().name();
        try (TestTrigger first = TestTrigger.create(server, request(""));
                TestTrigger second = TestTrigger.create(server, request("FunctionName: '" + name + ":live'"))) {
            for (String same : List.of(
                    name, "000000000000:function:" + name, handler.function().arn())) {
                assertFails(409, "ResourceConflictException", () -> create("FunctionName: '" + same + "'"))
                        .isEqualTo(
                                "The event source arn (\" %s \") and function (\" %s \") provided mapping already exists. Please update or delete the existing mapping with UUID %s",
                                stream.arn(), name, first.id());
            }
            assertFails(409, "ResourceConflictException", () -> second.update("FunctionName: '" + name + "'"));

            first.update("FunctionName: '" + name + ":7'");
            assertThat(second.update("FunctionName: '" + name + "'").functionArn())
                    .isEqualTo(handler.function().arn());
        }
    }

    @Test
    void listingsFilterAndPage() {
        List<TestTrigger> triggers = Stream.of("a", "b", "c")
                .map(suffix -> TestTrigger.create(
                        server,
                        TestTrigger.request(stream.arn(), handler.function().name() + suffix, "")))
                .toList();

        assertThat(lambda.listEventSourceMappingsPaginator(
                        request -> request.eventSourceArn(stream.arn()).maxItems(2)))
                .extracting(page -> page.eventSourceMappings().size())
                .containsExactly(2, 1);
        assertThat(lambda.listEventSourceMappings(request ->
                                request.functionName(handler.function().name() + "b"))
                        .eventSourceMappings())
                .extracting(EventSourceMappingConfiguration::uuid)
                .containsExactly(triggers.get(1).id());
        triggers.forEach(TestTrigger::close);
    }

    @Test
    void aMappingHasTags() {
        try (TestTrigger trigger = TestTrigger.create(
                server,
                request("").toBuilder().tags(Map.of("a", "1", "b c", "2")).build())) {
            String arn = trigger.describe().eventSourceMappingArn();

            lambda.tagResource(request -> request.resource(arn).tags(Map.of("d+", "3", "e", "4")));
            lambda.untagResource(request -> request.resource(arn).tagKeys("b c", "d+"));

            assertThat(lambda.listTags(request -> request.resource(arn)).tags()).isEqualTo(Map.of("a", "1", "e", "4"));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            StartingPosition: null | Value null at 'startingPosition' failed to satisfy constraint
            StartingPosition: 'AT_TIMESTAMP' | StartingPositionTimestamp goes with
            StartingPositionTimestamp: '2020-01-01T00:00:00Z' | StartingPositionTimestamp goes with
            StartingPosition: 'AT_TIMESTAMP', StartingPositionTimestamp: '3900-01-01T00:00:00Z' | in the future
            EventSourceArn: null | Unrecognized event source.
            EventSourceArn: 'arn:aws:sqs:us-east-1:000000000000:q' | Unrecognized event source.
            EventSourceArn: 'arn:aws:kinesis:us-east-1:000000000000:stream/no' | Stream not found: arn:aws:kinesis
            EventSourceArn: 'arn:aws:kinesis:us-east-1:111111111111:stream/no' | another account's
            FunctionName: 'arn:aws:lambda:eu-west-1:000000000000:function:f' | account and region
            MaximumRecordAgeInSeconds: 59 | from 60 to 604800
            TumblingWindowInSeconds: 10 | Tumbling windows are not supported
            KMSKeyArn: 'arn:aws:kms:us-east-1:000000000000:key/k' | KMSKeyArn is not supported
            MetricsConfig: {Metrics: ['EventCount']} | MetricsConfig is not supported
            ScalingConfig: {MaximumConcurrency: 2} | Unsupported ScalingConfig parameter
            Topics: ['topic'] | Unsupported Topics parameter
            DestinationConfig: {OnSuccess: {Destination: 'arn:aws:s3:::bucket'}} | Unsupported OnSuccess
            DestinationConfig: {OnFailure: {Destination: 'arn:aws:sqs:us-east-1:000000000000:q'}} | as in endpoints:
            DestinationConfig: {OnFailure: {Destination: 'arn:aws:sqs:us-east-1:000000000000:q.fifo'}} | standard queue
            DestinationConfig: {OnFailure: {Destination: 'arn:aws:s3:::..'}} | bucket
            FilterCriteria: {Filters: [{Pattern: '{"data": {"a": 1}}'}]} | Invalid filter pattern definition.
            FilterCriteria: {Filters: [{}]} | Invalid filter pattern definition.
            """)
    void whatCannotBeAppliedIsRefused(String members, String message) {
        assertFails(400, "InvalidParameterValueException", () -> create(members))
                .contains(message);
    }

    @Test
    void theModelsConstraintsHold() {
        assertFails(400, "ValidationException", () -> create("StartingPosition: 'SOON'"))
                .contains("enum value set");
        assertFails(400, "ValidationException", () -> create("ParallelizationFactor: 11"))
                .contains("equal to 10");
    }

    @Test
    void aFunctionThatIsNotConfiguredIsRefusedWithHowToConfigureIt() {
        try (Server bare = Launch.on(Repository.newScratchDirectory())
                .without("--lambda-endpoint")
                .start()) {
            String source = TestStream.create(bare.kinesis(), 1).arn();

            assertFails(400, "InvalidParameterValueException", () -> TestTrigger.create(bare, source, handler, ""))
                    .startsWith("Function does not exist")
                    .contains("functions: {" + handler.function().name());
        }
    }

    @Test
    void theRestOfLambdaIsRefusedAndOlderPathsAreTaken() {
        assertFails(400, "UnsupportedOperationException", lambda::listFunctions).contains("It runs no functions");
        assertThat(server.raw()
                        .post("/2015-03-31/event-source-mappings/", "{\"FunctionName\": \"f\"")
                        .status())
                .isEqualTo(400);
        assertThat(server.raw()
                        .get("/2015-03-31/event-source-mappings/?FunctionName=none")
                        .success())
                .isEqualTo(json("{EventSourceMappings: []}"));
    }

    private CreateEventSourceMappingRequest request(String members) {
        return TestTrigger.request(stream.arn(), handler.function().name(), members);
    }

    private void create(String members) {
        lambda.createEventSourceMapping(request(members));
    }

    private static AbstractStringAssert<?> assertFails(int status, String type, ThrowingCallable call) {
        LambdaException error = catchThrowableOfType(LambdaException.class, call);
        assertThat(error).as("a %s", type).isNotNull();
        assertThat(error.statusCode() + " " + error.awsErrorDetails().errorCode())
                .as(error::getMessage)
                .isEqualTo(status + " " + type);
        return assertThat(error.awsErrorDetails().errorMessage());
    }
}
