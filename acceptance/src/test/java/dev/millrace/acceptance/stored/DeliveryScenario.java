package dev.millrace.acceptance.stored;

import static dev.millrace.acceptance.harness.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import software.amazon.awssdk.core.sync.RequestBody;

/**
 * A sample's channels, Firehose streams and triggers. Each delivers once, and is then stopped in the middle of a batch,
 * by its {@link SampleStubs} or by an object that lies where it needs a directory. So the batch stays unfinished on a
 * later server too, until its {@link ApiSnapshot} has been taken.
 */
record DeliveryScenario(Lakehouse house) {
    private static final List<String> OBSTACLES =
            List.of("objects/dead", "rows/dead", "partitioned/errors", "converted/data", "iceberg/errors");
    private static final String RETRYING = "RetryOptions: {DurationInSeconds: 7200}";
    private static final String ROLE = "RoleARN: '" + TestFirehose.ROLE + "'";
    private static final String BESIDE = "S3Configuration: {" + TestFirehose.BUCKET + "}";
    private static final String TRANSFORM = TestFirehose.processors(TestFirehose.processor(
            "Lambda",
            "LambdaArn",
            SampleStubs.FUNCTIONS + "transform",
            "BufferSizeInMBs",
            "1",
            "BufferIntervalInSeconds",
            "0"));

    DeliveryScenario(Server server) {
        this(Lakehouse.local(server));
    }

    /** The source of the channels "objects" and "rows". */
    TestStream events() {
        return new TestStream(house.server().kinesis(), "events");
    }

    /** The source of the Firehose stream "staged". */
    TestStream visits() {
        return new TestStream(house.server().kinesis(), "visits");
    }

    /** The source of the triggers. The keys "a" and "d" are in different lanes. */
    TestStream jobs() {
        return new TestStream(house.server().kinesis(), "jobs");
    }

    TestFirehose hose(String name) {
        return new TestFirehose(house, name);
    }

    void write() {
        events().create(request -> {});
        Stream.of(visits(), jobs()).forEach(stream -> stream.create(request -> request.shardCount(1)));
        createChannels();
        createHosesToTheLake();
        createHosesToElsewhere();
        createTriggers();

        events().put(ChannelRequest.event(1));
        visits().put("{\"id\":1}");
        jobs().put("done");
        hose("partitioned").putJson("{id: 1, site: 'north'}");
        hose("iceberg").putJson("{id: 1}");
        hose("http").put("done");
        hose("plain").put("done");
        assertThat(flush()).isEmpty();

        OBSTACLES.forEach(key -> house.s3()
                .putObject(request -> request.bucket(Lakehouse.BUCKET).key(key), RequestBody.fromString("in the way")));
        Stream.of(ChannelRequest.event(2), "not JSON").forEach(events()::put);
        jobs().put("stuck", request -> request.partitionKey("a"));
        jobs().put("in the other lane", request -> request.partitionKey("d"));
        jobs().put("behind it", request -> request.partitionKey("a"));
        hose("partitioned")
                .putJson("{id: 2, site: 'north'}", "{id: 3, site: 'south'}")
                .put("not JSON");
        hose("iceberg").put("{\"id\":2}", "not JSON");
        hose("converted").putJson("{id: 1, note: 'by the columns of its intent'}");
        hose("http").put("stuck");
        hose("search").putJson("{note: 'stuck'}");
        assertThat(flush())
                .as("two channels, five Firehose streams and a trigger")
                .hasSize(8);

        house.server()
                .glue()
                .updateTable(request -> request.databaseName("shop")
                        .tableInput(LakeScenario.tableWith("{Name: 'id', Type: 'bigint'}")));
    }

    /** Leaves records that are staged, and others that only their log knows of. None is due. */
    void leaveWaiting() {
        Stream.of("{\"id\":2}", "not JSON").forEach(visits()::put);
        hose("plain").put("waiting");
        house.server().advanceClock(Duration.ofSeconds(1));
    }

    void removeObstacles() {
        OBSTACLES.forEach(key -> house.s3()
                .deleteObject(request -> request.bucket(Lakehouse.BUCKET).key(key)));
    }

    /** Returns the deliveries that have not caught up, each with its reason. */
    /** Returns what is left, other than the records of the trigger that stays disabled. */
    List<String> flush() {
        return house.server().flush().stream()
                .filter(left -> !left.reason().equals("The trigger is Disabled"))
                .map(left -> left.delivery() + ": " + left.reason())
                .toList();
    }

    private void createChannels() {
        named("objects", ChannelRequest.toObjects(events()))
                .with(request -> Json.fill(request.channel.tags(Map.of("team", "shop")), json("""
                        {LoggingConfiguration: {CloudWatchLogs: {Enabled: true, LogGroupName: '/aws/kinesis/objects', LogStreamName: 'DestinationDelivery'}},
                         EncryptionConfiguration: {EncryptionType: 'KMS', KeyId: 'alias/objects'}}""")))
                .create(house);
        named("rows", ChannelRequest.toTable(house.server(), events(), ChannelRequest.EVENT_SCHEMA))
                .create(house);
    }

    private static ChannelRequest named(String name, ChannelRequest request) {
        request.channel.channelName(name);
        request.table.tableName(name);
        request.deadLetters.errorOutputPrefix(name + "/dead/");
        return request;
    }

    private void createHosesToTheLake() {
        hose("plain")
                .create("Tags: [{Key: 'team', Value: 'shop'}], S3DestinationConfiguration: {" + TestFirehose.BUCKET
                        + "}");
        hose("staged").create(TestFirehose.from(visits()) + ", " + TestFirehose.s3(TRANSFORM));
        hose("partitioned")
                .create("DeliveryStreamEncryptionConfigurationInput: {KeyType: 'AWS_OWNED_CMK'}, "
                        + TestFirehose.s3(String.join(
                                ", ",
                                "Prefix: '~/data/!{partitionKeyFromLambda:site}/', DynamicPartitioningConfiguration: {Enabled: true}",
                                TRANSFORM,
                                TestFirehose.BACKUP)));
        hose("converted").create(TestFirehose.s3("""
                BufferingHints: {SizeInMBs: 64, IntervalInSeconds: 300}, DataFormatConversionConfiguration: {
                  SchemaConfiguration: {%s, DatabaseName: 'shop', TableName: 'notes'},
                  InputFormatConfiguration: {Deserializer: {OpenXJsonSerDe: {}}},
                  OutputFormatConfiguration: {Serializer: {ParquetSerDe: {Compression: 'UNCOMPRESSED'}}}}""".formatted(ROLE)));
        create("iceberg", "Iceberg", ROLE, RETRYING, TRANSFORM, """
                CatalogConfiguration: {CatalogARN: 'arn:aws:glue:us-east-1:%s:catalog/s3tablescatalog/lake'},
                DestinationTableConfigurationList: [{DestinationDatabaseName: 'tests', DestinationTableName: 'visits'}]""".formatted(Server.ACCOUNT));

        SourceTopic.create("done\n");
        hose("topic").create("""
                DeliveryStreamType: 'MSKAsSource', %s, MSKSourceConfiguration: {MSKClusterARN: '%s', TopicName: '%s',
                  ReadFromTimestamp: '1970-01-01T00:00:00Z', AuthenticationConfiguration: {%s, Connectivity: 'PRIVATE'}}""".formatted(TestFirehose.s3(""), SourceTopic.CLUSTER, SourceTopic.NAME, ROLE));
    }

    private void createHosesToElsewhere() {
        String index = "IndexName: 'logs', " + ROLE;
        String search = "ClusterEndpoint: '" + SampleStubs.SEARCH + "'";
        create(
                "http",
                "HttpEndpoint",
                RETRYING,
                "EndpointConfiguration: {Url: '" + SampleStubs.COLLECTOR + "', AccessKey: 'test-key'}");
        hose("http").update("HttpEndpointDestinationUpdate: {BufferingHints: {SizeInMBs: 2, IntervalInSeconds: 600}}");
        create("search", "Amazonopensearchservice", RETRYING, TRANSFORM, index, search);
        create("elasticsearch", "Elasticsearch", index, search, "TypeName: 'doc'");
        create("serverless", "AmazonOpenSearchServerless", index, "CollectionEndpoint: '" + SampleStubs.SEARCH + "'");
        create(
                "splunk",
                "Splunk",
                "HECEndpoint: '" + SampleStubs.COLLECTOR + "', HECEndpointType: 'Raw', HECToken: 'test-token'");
        create("snowflake", "Snowflake", ROLE, """
                AccountUrl: '%s', Database: 'DB', Schema: 'PUBLIC', Table: 'EVENTS', SecretsManagerConfiguration: {
                  Enabled: true, SecretARN: 'arn:aws:secretsmanager:us-east-1:%s:secret:login-AbCdEf'}""".formatted(SampleStubs.SNOWFLAKE, Server.ACCOUNT));
        hose("redshift").create("""
                RedshiftDestinationConfiguration: {%s, S3Configuration: {%s}, ClusterJDBCURL: '%s',
                  Username: 'loader', Password: 'test-password', CopyCommand: {DataTableName: 'events'}}""".formatted(ROLE, TestFirehose.PLACE, SampleStubs.REDSHIFT));
    }

    private void create(String name, String type, String... members) {
        hose(name).create(type + "DestinationConfiguration: {" + BESIDE + ", " + String.join(", ", members) + "}");
    }

    private void createTriggers() {
        createTrigger(jobs().arn(), "StartingPosition: 'TRIM_HORIZON', ParallelizationFactor: 2, Tags: {team: 'shop'}");
        createTrigger(jobs().register("paused"), """
                Enabled: false, StartingPosition: 'AT_TIMESTAMP', StartingPositionTimestamp: '%s', BatchSize: 7,
                MaximumBatchingWindowInSeconds: 3, MaximumRetryAttempts: 2, MaximumRecordAgeInSeconds: 600,
                BisectBatchOnFunctionError: true, FunctionResponseTypes: ['ReportBatchItemFailures'],
                FilterCriteria: {Filters: [{Pattern: '{"partitionKey": ["a"]}'}]},
                DestinationConfig: {OnFailure: {Destination: '%s'}}""".formatted(Sample.TIME, ChannelRequest.BUCKET_ARN));
    }

    private void createTrigger(String source, String members) {
        house.server()
                .lambda()
                .createEventSourceMapping(request ->
                        Json.fill(request.eventSourceArn(source).functionName("handle"), json("{" + members + "}")));
    }
}
