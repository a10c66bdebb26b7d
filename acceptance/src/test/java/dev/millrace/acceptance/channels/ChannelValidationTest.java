package dev.millrace.acceptance.channels;

import static dev.millrace.acceptance.harness.ChannelRequest.EVENT_SCHEMA;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.util.Collections;
import java.util.function.Consumer;
import org.assertj.core.api.AbstractStringAssert;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.PartitionSpec;
import software.amazon.awssdk.services.kinesis.model.S3DestinationConfiguration;
import software.amazon.awssdk.services.kinesis.model.S3TablesDestinationConfiguration;

class ChannelValidationTest {
    private final Server server = Server.shared();
    private final KinesisClient kinesis = server.kinesisWithoutRetries();
    private final TestStream stream = TestStream.createOnDemand(kinesis);

    @AfterEach
    void aRefusalLeavesNothingBehind() {
        assertThat(stream.summary().channelCount()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a/../b              | must not contain consecutive periods, period-only path segments, or start with /
            a/./b               | must not contain consecutive periods
            /a                  | must not contain consecutive periods
            a//b                | must not contain consecutive slashes (//)
            a/!{yyyy/!{MM}      | contains an unclosed variable placeholder
            a/!{partition-id}   | contains invalid variable: !{partition-id}
            a!{extension:.GZ}   | contains invalid variable
            a:b                 | may hold only letters
            !{extension}/a      | may have one extension variable, and only at its end
            """)
    void aBadKeyTemplateIsRefused(String template, String rule) {
        refused(objects(request -> request.storage.outputKeyTemplate(template)))
                .startsWith("OutputKeyTemplate " + rule);
    }

    @Test
    void keysAreJudgedAsTheyWillBe() {
        refused(objects(request -> request.storage.outputKeyTemplate("a").compressionType("GZIP")))
                .contains("must end with an extension");
        refused(objects(request -> request.storage.outputKeyTemplate("!{channel-id}/".repeat(27))))
                .contains("986");
        refused(objects(request -> request.storage.outputKeyTemplate("a".repeat(250))))
                .contains("255 bytes");
        refused(objects(request -> request.channel.channelName(".."))).contains("OutputKeyTemplate", "'..'");
        refused(objects(request -> request.deadLetters.errorOutputPrefix("../../state/")))
                .contains("ErrorOutputPrefix", "'..'");
        refused(objects(request -> request.storage.bucketARN("arn:aws:s3:::.millrace")))
                .contains("name of a local bucket");
    }

    @Test
    void theRequestMustHaveOneOfEverything() {
        CreateChannelRequest objects = objects(request -> {});
        CreateChannelRequest table = table(request -> {});
        S3TablesDestinationConfiguration tables = table.s3TablesDestinationConfiguration();

        refused(objects.copy(request -> request.streamConfigurationList(
                        Collections.nCopies(2, objects.streamConfigurationList().get(0)))))
                .isEqualTo("StreamConfigurationList should contain exactly 1 stream.");
        refused(table.copy(request -> request.s3TablesDestinationConfiguration(
                        tables.copy(to -> to.s3TablesConfigurationList(Collections.nCopies(
                                2, tables.s3TablesConfigurationList().get(0)))))))
                .isEqualTo("S3TablesConfigurationList should contain exactly 1 table configuration.");
        refused(objects.copy(request -> request.s3TablesDestinationConfiguration(tables)))
                .startsWith("Exactly one of");
        refused(objects.copy(request -> request.s3DestinationConfiguration((S3DestinationConfiguration) null)))
                .startsWith("Exactly one of");
        refused(table(request -> request.table.partitionSpec((PartitionSpec) null)))
                .isEqualTo("PartitionSpec is required.");
        refused(table(request -> request.partitionBy("at", "at"))).contains("exactly 1 partition field");
    }

    @Test
    void settingsMustSuitEachOther() {
        refused(objects(request -> request.freshness(299)))
                .isEqualTo("DataFreshnessInSeconds must be between 300 and 900.");
        refused(objects(request -> request.records.recordFormatType("GSR_JSON")))
                .contains("GSR_JSON is not supported");
        refused(table(request -> request.records.recordFormatType("STRING"))).contains("STRING is not supported");
        refused(table(request -> request.records.gsrSchemaARN(null))).contains("GSRSchemaARN is required");
        refused(table(request -> request.table.tableBucketARN("arn:aws:s3tables:eu-west-1:000000000000:bucket/lake")))
                .contains("TableBucketARN must be in the same account and region");
        refused(table(request -> request.records.gsrSchemaARN("arn:aws:glue:us-east-1:111111111111:schema/r/s")))
                .contains("GSRSchemaARN must be in the same account");
        refused(objects(request -> request.channel.encryptionConfiguration(
                        key -> key.encryptionType("KMS").keyId("alias/aws/kinesis"))))
                .contains("aws/kinesis");
        refused(objects(request -> request.channel.encryptionConfiguration(
                        key -> key.encryptionType("KMS").keyId("a\r\nHeader: b"))))
                .contains("KeyId must be");
    }

    @Test
    void theSchemaMustMapToATableWithThePartitionColumn() {
        refused(table(request -> request.partitionBy("id"))).contains("must be a string with the format date-time");
        refused(ChannelRequest.toTable(server, stream, EVENT_SCHEMA.replace("\"at\"", '"' + "a".repeat(240) + '"'))
                        .partitionBy("a".repeat(240))
                        .build())
                .contains("SourceName", "255 bytes");
        refused(table(request -> request.partitionBy("absent"))).contains("no column absent");
        refused(ChannelRequest.toTable(server, stream, "{\"type\": \"array\"}").build())
                .contains("$ must be an object with properties");
        String avro = server.glue()
                .createSchema(schema ->
                        schema.schemaName(stream.name()).dataFormat("AVRO").schemaDefinition("\"string\""))
                .schemaArn();
        refused(table(request -> request.records.gsrSchemaARN(avro))).contains("AVRO, not JSON");
    }

    @Test
    void theStreamMustExistAndBeOnDemand() {
        TestStream provisioned = TestStream.create(kinesis, 1);
        CreateChannelRequest request = ChannelRequest.toObjects(provisioned).build();

        refused(request).contains("on-demand");
        provisioned.delete();
        assertNotFound(() -> kinesis.createChannel(request));
    }

    private CreateChannelRequest objects(Consumer<ChannelRequest> changes) {
        return ChannelRequest.toObjects(stream).with(changes).build();
    }

    private CreateChannelRequest table(Consumer<ChannelRequest> changes) {
        return ChannelRequest.toTable(server, stream, EVENT_SCHEMA)
                .with(changes)
                .build();
    }

    private AbstractStringAssert<?> refused(CreateChannelRequest request) {
        return assertRefused("ValidationException", () -> kinesis.createChannel(request));
    }
}
