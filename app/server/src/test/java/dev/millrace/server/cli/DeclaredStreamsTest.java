package dev.millrace.server.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.server.Server;
import dev.millrace.server.demo.Calls;
import dev.millrace.store.Item;
import dev.millrace.store.State;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** Restarts a server with a changed file. */
@Isolated("It replaces standard error")
class DeclaredStreamsTest {
    private static final String KEY = "declared/000000000000/us-east-1/stream/s";
    private static final Map<String, Object> NAME = Map.of("StreamName", "s");

    private final AtomicReference<State> state = new AtomicReference<>();
    private Server server;
    private String log;

    @TempDir
    private Path directory;

    @AfterEach
    void stop() {
        if (server != null) {
            server.close();
        }
    }

    @Test
    void changedAndRemovedMembersAreAppliedAtOnceAndTheApisChangesStay() throws Exception {
        start("ShardCount: 1, MaxRecordSizeInKiB: 2048, Tags: {a/b: 1, gone: 2, same: 3}");
        call("AddTagsToStream", Map.of("StreamName", "s", "Tags", Map.of("same", "api", "own", "api")));

        start("ShardCount: 5, RetentionPeriodHours: 8760, Tags: {a/b: 9, same: 3}");

        assertThat(summary("StreamStatus", "OpenShardCount", "RetentionPeriodHours", "MaxRecordSizeInKiB"))
                .containsExactly("ACTIVE", "5", "8760", "1024");
        assertThat(call("ListTagsForStream", NAME).path("Tags"))
                .map(tag -> tag.path("Key").asText() + "=" + tag.path("Value").asText())
                .containsExactly("a/b=9", "own=api", "same=api");

        start("");

        assertThat(call("DescribeStreamSummary", NAME).findValue("StreamMode").asText())
                .isEqualTo("ON_DEMAND");
        assertThat(summary("RetentionPeriodHours")).containsExactly("8760");
        assertThat(log).contains("RetentionPeriodHours of the stream 's' is not in the file any more, and stays 8760");

        start("RetentionPeriodHours: 24");

        assertThat(summary("RetentionPeriodHours")).containsExactly("24");
        assertThat(log).containsPattern("WARN .* the stream 's' from 8760 to 24 hours");
    }

    @Test
    void aRefusalThatCanBeForeseenComesBeforeAnyChange() throws Exception {
        start("ShardCount: 1");

        assertThatThrownBy(() -> start("ShardCount: 2, MaxRecordSizeInKiB: 1"))
                .hasMessageContainingAll("line 1: cannot change MaxRecordSizeInKiB", "of the stream 's'");

        start("ShardCount: 1");
        assertThat(call("ListShards", NAME).path("Shards")).hasSize(1);
    }

    @Test
    void toUndoARefusedChangeUndoesThePartThatWasMade() throws Exception {
        start("RetentionPeriodHours: 48");

        assertThatThrownBy(() -> start("MaxRecordSizeInKiB: 2048, Tags: {'aws:reserved': x}"))
                .hasMessageContaining("Tags.aws:reserved");
        assertThat(log).contains("changed MaxRecordSizeInKiB of the stream 's'");

        start("RetentionPeriodHours: 48");
        assertThat(summary("MaxRecordSizeInKiB", "RetentionPeriodHours")).containsExactly("1024", "48");
    }

    @Test
    void aCrashBeforeTheEntryWasRememberedRepeatsNothing() throws Exception {
        start("ShardCount: 1");
        Item before = state.get().get(KEY).orElseThrow();
        start("ShardCount: 2");
        state.get().update(transaction -> transaction.put(KEY, before.value()).put("declared/lock", new byte[] {1}));

        start("ShardCount: 2");

        assertThat(call("ListShards", NAME).path("Shards")).hasSize(3);
        assertThat(state.get().get(KEY).orElseThrow().value()).isNotEqualTo(before.value());
    }

    @Test
    void aStreamFromBeforeTheMemoryStaysAndThenFollowsTheFile() throws Exception {
        start("");
        state.get().update(transaction -> transaction.delete(KEY));

        start("RetentionPeriodHours: 48");
        assertThat(summary("RetentionPeriodHours")).containsExactly("24");
        assertThat(log).containsPattern("WARN .* line 1: RetentionPeriodHours of the stream 's' is 24, and not 48");

        start("RetentionPeriodHours: 72");
        assertThat(summary("RetentionPeriodHours")).containsExactly("72");
        assertThat(log).doesNotContain("WARN");
    }

    @Test
    void aStreamThatAClientMadeAnewIsWarnedOfOnce() throws Exception {
        String file = "streams: {s: {RetentionPeriodHours: 48}}";
        startWith(file, "--test-controls");
        call("DeleteStream", NAME);
        server.controls()
                .clock()
                .advanceBy(Duration.ofSeconds(2))
                .toCompletableFuture()
                .join();
        call("CreateStream", NAME);

        startWith(file);
        assertThat(log).contains("is 24, and not 48");

        startWith(file);
        assertThat(log).doesNotContain("RetentionPeriodHours");
    }

    @Test
    void anIncompatibleSchemaStopsTheStartUntilItsRuleAllowsIt() throws Exception {
        String file = "schemas: {s: {DataFormat: AVRO, Compatibility: %s, SchemaDefinition: {type: %s}}}";
        startWith(file.formatted("BACKWARD", "int"));

        assertThatThrownBy(() -> startWith(file.formatted("BACKWARD", "string")))
                .hasMessageContainingAll("line 1: cannot change SchemaDefinition of the schema 's'", "Compatibility");
        startWith(file.formatted("NONE", "string"));

        JsonNode latest = calls().aws(
                        "AWSGlue.GetSchemaVersion",
                        Map.of(
                                "SchemaId", Map.of("RegistryName", "default-registry", "SchemaName", "s"),
                                "SchemaVersionNumber", Map.of("LatestVersion", true)));
        assertThat(latest.path("Status").asText()).isEqualTo("AVAILABLE");
        assertThat(latest.path("SchemaDefinition").asText()).contains("string");
    }

    @Test
    void encryptionLoggingAndTheKindOfDestinationFollowTheFile() throws Exception {
        String file = """
                streams: {s: {}}
                channels:
                  c:
                    ServiceExecutionRoleARN: &role arn:aws:iam::000000000000:role/any
                    StreamConfigurationList:
                      StreamARN: arn:aws:kinesis:us-east-1:000000000000:stream/s
                      RecordConfiguration: {RecordFormatType: BYTE_ARRAY}
                    S3DestinationConfiguration:
                      StorageConfiguration: {BucketARN: &bucket 'arn:aws:s3:::archive', ExpectedBucketOwner: 000000000000, CompressionType: NONE}
                    %s
                firehose-streams:
                  f:
                    %s
                """;
        String bucket = "{RoleARN: *role, BucketARN: *bucket}";
        String plain = file.formatted("", "S3DestinationConfiguration: " + bucket);
        startWith(plain);

        startWith(file.formatted(
                "LoggingConfiguration: {CloudWatchLogs: {Enabled: true, LogGroupName: g}}",
                "{DeliveryStreamEncryptionConfigurationInput: {KeyType: AWS_OWNED_CMK}, HttpEndpointDestinationConfiguration: "
                        + "{EndpointConfiguration: {Url: 'https://127.0.0.1:9'}, S3Configuration: " + bucket + "}}"));
        assertThat(encryptionLoggingAndDestinations())
                .containsExactly("ENABLED", "true", "HttpEndpointDestinationDescription");

        startWith(plain);
        assertThat(encryptionLoggingAndDestinations())
                .containsExactlyInAnyOrder(
                        "DISABLED", "false", "S3DestinationDescription", "ExtendedS3DestinationDescription");
        assertThat(log).contains("changed LoggingConfiguration", "changed DeliveryStreamEncryptionConfigurationInput");
    }

    @Test
    void eachChangeOfAMemberThatIsFixedAtCreationIsNamed() throws Exception {
        String file = """
                streams: {s: {ShardCount: %s}}
                schemas: {s: {DataFormat: %s, SchemaDefinition: {type: string}}}
                functions: {f: 'http://127.0.0.1:9'}
                triggers:
                  - EventSourceArn: arn:aws:kinesis:us-east-1:000000000000:stream/s
                    FunctionName: f
                    StartingPosition: %s
                """;
        startWith(file.formatted(1, "AVRO", "TRIM_HORIZON"));

        assertThatThrownBy(() -> startWith(file.formatted(2, "JSON", "LATEST")))
                .hasMessageContainingAll(
                        "line 2: cannot change DataFormat of the schema 's': it is fixed at creation",
                        "line 7: cannot change StartingPosition of the trigger of 'f'");
        assertThat(log).doesNotContain("changed");
    }

    private List<String> encryptionLoggingAndDestinations() throws Exception {
        JsonNode firehose = calls().aws("Firehose_20150804.DescribeDeliveryStream", Map.of("DeliveryStreamName", "f"));
        JsonNode arn = call("ListChannels", Map.of()).findValue("ChannelARN");
        JsonNode channel = call("DescribeChannel", Map.of("ChannelARN", arn));
        return Stream.concat(
                        Stream.of(
                                firehose.findPath("DeliveryStreamEncryptionConfiguration")
                                        .path("Status")
                                        .asText(),
                                channel.findPath("CloudWatchLogs")
                                        .path("Enabled")
                                        .asText()),
                        firehose.findPath("Destinations")
                                .path(0)
                                .propertyStream()
                                .map(Map.Entry::getKey)
                                .filter(name -> name.endsWith("Description")))
                .toList();
    }

    /** Declares the stream "s", with transitions that outlast the test. */
    private void start(String members) throws IOException {
        startWith("streams: {s: {" + members + "}}", "--transition-seconds=600");
    }

    private void startWith(String yaml, String... more) throws IOException {
        stop();
        Path file = Files.writeString(directory.resolve("millrace.yaml"), yaml);
        List<String> flags = new ArrayList<>(List.of(more));
        flags.addAll(List.of("--port=0", "--config=" + file, "--data=" + directory.resolve("data")));
        try (CapturedLog captured = new CapturedLog()) {
            try {
                server = new Server(Main.settingsOf(flags, Map.of(), List.of()), InstantSource.system(), store -> {
                    state.set(store.state());
                    return store;
                });
            } finally {
                log = captured.text();
            }
        }
    }

    private List<String> summary(String... members) throws Exception {
        JsonNode stream = call("DescribeStreamSummary", NAME).path("StreamDescriptionSummary");
        return List.of(members).stream()
                .map(member -> stream.path(member).asText())
                .toList();
    }

    private JsonNode call(String operation, Object request) throws Exception {
        return calls().kinesis(operation, request);
    }

    private Calls calls() {
        return new Calls(URI.create("http://127.0.0.1:" + server.port()));
    }
}
