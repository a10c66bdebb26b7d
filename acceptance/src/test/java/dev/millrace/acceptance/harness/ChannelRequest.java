package dev.millrace.acceptance.harness;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;
import software.amazon.awssdk.services.kinesis.model.ChannelStreamConfiguration;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.DeadLetterQueueS3Configuration;
import software.amazon.awssdk.services.kinesis.model.PartitionField;
import software.amazon.awssdk.services.kinesis.model.RecordConfiguration;
import software.amazon.awssdk.services.kinesis.model.S3StorageConfiguration;
import software.amazon.awssdk.services.kinesis.model.S3TablesConfiguration;

/** A CreateChannel request that is valid until a test changes it. Its names and prefixes are its own. */
public final class ChannelRequest {
    public static final String BUCKET_ARN = "arn:aws:s3:::" + Lakehouse.BUCKET;
    public static final String TABLE_BUCKET_ARN = "arn:aws:s3tables:us-east-1:" + Server.ACCOUNT + ":bucket/lake";
    public static final String NAMESPACE = "tests";

    /** The least that a table can have, and an id. */
    public static final String EVENT_SCHEMA = """
            {"type": "object", "required": ["id"], "additionalProperties": false,
             "properties": {"id": {"type": "integer"}, "at": {"type": "string", "format": "date-time"}}}""";

    public final String name = "c" + UUID.randomUUID().toString().replace("-", "");
    public final CreateChannelRequest.Builder channel = CreateChannelRequest.builder()
            .channelName(name)
            .serviceExecutionRoleARN("arn:aws:iam::" + Server.ACCOUNT + ":role/delivery");
    public final RecordConfiguration.Builder records =
            RecordConfiguration.builder().recordFormatType("JSON");
    public final DeadLetterQueueS3Configuration.Builder deadLetters = DeadLetterQueueS3Configuration.builder()
            .bucketARN(BUCKET_ARN)
            .expectedBucketOwner(Server.ACCOUNT)
            .errorOutputPrefix(name + "/dead/");
    public final S3StorageConfiguration.Builder storage = S3StorageConfiguration.builder()
            .bucketARN(BUCKET_ARN)
            .expectedBucketOwner(Server.ACCOUNT)
            .compressionType("NONE")
            .outputKeyTemplate("!{channel-name}/objects/part!{extension}");
    public final S3TablesConfiguration.Builder table = S3TablesConfiguration.builder()
            .tableBucketARN(TABLE_BUCKET_ARN)
            .namespace(NAMESPACE)
            .tableName(name)
            .compressionType("ZSTD");

    private final String streamArn;
    private final boolean toTable;
    private Integer freshness;

    private ChannelRequest(String streamArn, boolean toTable) {
        this.streamArn = streamArn;
        this.toTable = toTable;
        partitionBy("at");
    }

    public static ChannelRequest toObjects(TestStream stream) {
        return new ChannelRequest(stream.arn(), false);
    }

    /** Registers the schema, under the channel's name. */
    public static ChannelRequest toTable(Server server, TestStream stream, String jsonSchema) {
        ChannelRequest request = new ChannelRequest(stream.arn(), true);
        request.records.gsrSchemaARN(server.glue()
                .createSchema(schema -> schema.schemaName(request.name)
                        .dataFormat("JSON")
                        .compatibility("NONE")
                        .schemaDefinition(jsonSchema))
                .schemaArn());
        return request;
    }

    public static String event(long id, String at) {
        return "{\"id\": " + id + ", \"at\": \"" + at + "\"}";
    }

    public static String event(long id) {
        return event(id, "2026-03-01T10:30:00Z");
    }

    public ChannelRequest partitionBy(String... columns) {
        table.partitionSpec(spec -> spec.partitionFields(Stream.of(columns)
                .map(column -> PartitionField.builder()
                        .transform("TIME_HOUR")
                        .sourceName(column)
                        .build())
                .toList()));
        return this;
    }

    public ChannelRequest freshness(int seconds) {
        freshness = seconds;
        return this;
    }

    public ChannelRequest with(Consumer<ChannelRequest> changes) {
        changes.accept(this);
        return this;
    }

    public CreateChannelRequest build() {
        CreateChannelRequest.Builder built = channel.build().toBuilder()
                .streamConfigurationList(ChannelStreamConfiguration.builder()
                        .streamARN(streamArn)
                        .recordConfiguration(records.build())
                        .build());
        if (toTable) {
            built.s3TablesDestinationConfiguration(to -> to.dataFreshnessInSeconds(freshness)
                    .deadLetterQueueS3Configuration(deadLetters.build())
                    .s3TablesConfigurationList(table.build()));
        } else {
            built.s3DestinationConfiguration(to -> to.dataFreshnessInSeconds(freshness)
                    .deadLetterQueueS3Configuration(deadLetters.build())
                    .storageConfiguration(storage.build()));
        }
        return built.build();
    }

    /** Creates the channel, and waits until it is ACTIVE. */
    public TestChannel create(Lakehouse house) {
        TestChannel created = submit(house);
        eventually().until(() -> created.status() != ChannelStatus.CREATING);
        assertThat(created.status())
                .as(() -> created.describe().channelStatusReason())
                .isEqualTo(ChannelStatus.ACTIVE);
        return created;
    }

    public TestChannel submit(Lakehouse house) {
        return new TestChannel(
                house,
                house.server()
                        .kinesis()
                        .createChannel(build())
                        .channelDescription()
                        .channelARN(),
                name);
    }
}
