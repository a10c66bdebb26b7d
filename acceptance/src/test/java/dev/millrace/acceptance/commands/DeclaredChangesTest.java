package dev.millrace.acceptance.commands;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Declarations;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.firehose.model.DestinationDescription;
import software.amazon.awssdk.services.firehose.model.ExtendedS3DestinationDescription;
import software.amazon.awssdk.services.glue.model.GetSchemaResponse;
import software.amazon.awssdk.services.lambda.model.EventSourceMappingConfiguration;

class DeclaredChangesTest {
    private static final String SPLUNK = """
              to-splunk:
                SplunkDestinationConfiguration:
                  HECEndpoint: https://127.0.0.1:9
                  HECEndpointType: Raw
                  HECToken: first-marker
                  S3Configuration: {RoleARN: *role, BucketARN: *bucket, Prefix: old/}
                Tags: [{Key: team, Value: old}]
              plain:
                S3DestinationConfiguration: {RoleARN: *role, BucketARN: *bucket, CompressionFormat: GZIP, Prefix: p/}
            triggers:
            """;

    @TempDir
    Path data;

    @TempDir
    Path files;

    @Test
    @Tag("embedded")
    void whatHasChangedInTheFileIsAppliedInEverySection() throws IOException {
        String first = Declarations.ofEverything()
                .yaml()
                .replace("triggers:\n", SPLUNK)
                .replace("TRIM_HORIZON", "TRIM_HORIZON, BatchSize: 7");
        try (Server server = launchWith(first).start()) {
            server.firehose()
                    .updateDestination(request -> request.deliveryStreamName("plain")
                            .currentDeliveryStreamVersionId("1")
                            .destinationId("destinationId-000000000001")
                            .extendedS3DestinationUpdate(update -> update.prefix("api/")));
            server.stop();
        }
        String second = first.replace("BatchSize: 7", "Enabled: no, Tags: {a: b}")
                .replace("DataFormat: JSON", "DataFormat: JSON\n    Compatibility: NONE\n    Tags: {a: b}")
                .replace("id: {type: integer}", "id: {type: number}")
                .replace("Type: int", "Type: bigint")
                .replace("      DeadLetterQueue", "      DataFreshnessInSeconds: 600\n      DeadLetterQueue")
                .replace("CompressionFormat: GZIP, ", "")
                .replace("first-marker", "second-marker")
                .replace("old", "new");

        try (Server server = launchWith(second).start()) {
            GetSchemaResponse schema = server.glue()
                    .getSchema(request ->
                            request.schemaId(id -> id.registryName("shop").schemaName("order")));
            EventSourceMappingConfiguration trigger = server.lambda()
                    .listEventSourceMappings()
                    .eventSourceMappings()
                    .get(0);
            String channel = server.kinesis()
                    .listChannels(request -> {})
                    .channelSummaries()
                    .get(0)
                    .channelARN();
            ExtendedS3DestinationDescription plain =
                    destinationOf(server, "plain").extendedS3DestinationDescription();

            assertThat(schema.latestSchemaVersion()).isEqualTo(2);
            assertThat(server.glue()
                            .getTags(request -> request.resourceArn(schema.schemaArn()))
                            .tags())
                    .isEqualTo(Map.of("a", "b"));
            assertThat(server.glue()
                            .getTable(request -> request.databaseName("shop").name("orders"))
                            .table()
                            .storageDescriptor()
                            .columns()
                            .get(0)
                            .type())
                    .isEqualTo("bigint");
            assertThat(server.kinesis()
                            .describeChannel(request -> request.channelARN(channel))
                            .channelDescription()
                            .s3TablesDestinationConfiguration()
                            .dataFreshnessInSeconds())
                    .isEqualTo(600);
            assertThat(trigger.batchSize()).isEqualTo(100);
            assertThat(trigger.state()).startsWith("Disabl");
            assertThat(server.lambda()
                            .listTags(request -> request.resource(trigger.eventSourceMappingArn()))
                            .tags())
                    .isEqualTo(Map.of("a", "b"));
            assertThat(plain.compressionFormatAsString()).isEqualTo("UNCOMPRESSED");
            assertThat(plain.prefix()).isEqualTo("api/");
            assertThat(destinationOf(server, "to-splunk")
                            .splunkDestinationDescription()
                            .s3DestinationDescription()
                            .prefix())
                    .isEqualTo("new/");
            assertThat(server.filteredLog()).contains("HECToken", "Tags.team").doesNotContain("-marker");
        }
        try (Stream<Path> stored = Files.list(data.resolve("state"))) {
            assertThat(stored)
                    .isNotEmpty()
                    .allSatisfy(file -> assertThat(file).content(ISO_8859_1).doesNotContain("-marker"));
        }
    }

    private Launch launchWith(String yaml) throws IOException {
        return Launch.on(data).with("--config", Files.writeString(files.resolve("millrace.yaml"), yaml));
    }

    private static DestinationDescription destinationOf(Server server, String name) {
        return server.firehose()
                .describeDeliveryStream(request -> request.deliveryStreamName(name))
                .deliveryStreamDescription()
                .destinations()
                .get(0);
    }
}
