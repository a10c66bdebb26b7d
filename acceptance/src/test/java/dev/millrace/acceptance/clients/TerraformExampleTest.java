package dev.millrace.acceptance.clients;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.Consumer;
import software.amazon.awssdk.services.kinesis.model.StreamDescriptionSummary;

/** OpenTofu and the AWS provider take {@code examples/terraform} through its whole life. */
@Tag("slow")
class TerraformExampleTest {
    private static final String STREAM = "arn:aws:kinesis:us-east-1:" + Server.ACCOUNT + ":stream/clicks";
    private static final String BUCKET = "archive";

    private Server server;
    private KinesisClient kinesis;
    private TestFirehose hose;

    @BeforeEach
    void start() {
        server = Launch.on(Repository.newScratchDirectory())
                .with("--limits", "aws")
                .start();
        kinesis = server.kinesis();
        hose = new TestFirehose(Lakehouse.local(server), "archive");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void appliesUpdatesAndDestroysTheExample() throws IOException {
        Tofu tofu = new Tofu(server, "examples/terraform/main.tf", "examples/terraform/variables.tf");

        assertThat(tofu.apply("")).contains("4 added, 0 changed, 0 destroyed");
        assertStream(1, 24);
        assertBuffering("{SizeInMBs: 1, IntervalInSeconds: 5}");
        assertTags(Map.of("team", "web", "stage", "trial"));
        assertThat(consumer().consumerName()).isEqualTo("dashboard");
        assertPartnerMayRead();
        assertRecordArrivesUnder("clicks/");

        assertThat(tofu.apply("""
                shard_count      = 2
                retention_hours  = 48
                tags             = { team = "data", owner = "ada" }
                buffer_seconds   = 2
                buffer_megabytes = 3
                prefix           = "moved/"
                """)).contains("0 added, 3 changed, 0 destroyed");
        assertStream(2, 48);
        assertBuffering("{SizeInMBs: 3, IntervalInSeconds: 2}");
        assertTags(Map.of("team", "data", "owner", "ada"));
        assertRecordArrivesUnder("moved/");

        assertThat(tofu.destroy()).contains("4 destroyed");
        assertThat(kinesis.listStreams().streamNames()).isEmpty();
        assertRefused("ResourceNotFoundException", hose::describe);
        assertThat(server.filteredLog()).isEmpty();
    }

    private void assertStream(int shards, int retentionHours) {
        StreamDescriptionSummary stream = kinesis.describeStreamSummary(request -> request.streamARN(STREAM))
                .streamDescriptionSummary();
        assertThat(stream.openShardCount()).isEqualTo(shards);
        assertThat(stream.retentionPeriodHours()).isEqualTo(retentionHours);
    }

    private void assertBuffering(String hints) {
        assertThat(hose.destination("ExtendedS3").get("BufferingHints")).isEqualTo(json(hints));
    }

    private void assertTags(Map<String, String> expected) {
        for (String arn : List.of(STREAM, consumer().consumerARN())) {
            Map<String, String> tags = kinesis.listTagsForResource(request -> request.resourceARN(arn)).tags().stream()
                    .collect(toMap(tag -> tag.key(), tag -> tag.value()));
            assertThat(tags).as(arn).isEqualTo(expected);
        }
        Map<String, String> tags =
                hose
                        .client()
                        .listTagsForDeliveryStream(request -> request.deliveryStreamName(hose.name()))
                        .tags()
                        .stream()
                        .collect(toMap(tag -> tag.key(), tag -> tag.value()));
        assertThat(tags).as(hose.arn()).isEqualTo(expected);
    }

    private void assertPartnerMayRead() {
        JsonNode statement = json(kinesis.getResourcePolicy(request -> request.resourceARN(STREAM))
                        .policy())
                .at("/Statement/0");
        assertThat(statement.at("/Principal/AWS").asText()).isEqualTo("arn:aws:iam::111122223333:root");
        assertThat(statement.get("Action")).map(JsonNode::asText).contains("kinesis:GetRecords");
    }

    /** Nothing is flushed, so it is the configured interval that delivers. */
    private void assertRecordArrivesUnder(String prefix) {
        String text = "for " + prefix;
        kinesis.putRecord(
                request -> request.streamARN(STREAM).partitionKey("key").data(SdkBytes.fromUtf8String(text)));

        List<String> keys = eventually().until(() -> hose.house().keys(BUCKET, prefix), found -> !found.isEmpty());
        assertThat(keys)
                .map(key -> server.s3()
                        .getObjectAsBytes(request -> request.bucket(BUCKET).key(key))
                        .asUtf8String())
                .containsExactly(text);
    }

    private Consumer consumer() {
        List<Consumer> consumers = kinesis.listStreamConsumers(request -> request.streamARN(STREAM))
                .consumers();
        assertThat(consumers).hasSize(1);
        return consumers.get(0);
    }
}
