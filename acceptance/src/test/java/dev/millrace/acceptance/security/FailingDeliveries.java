package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static dev.millrace.acceptance.harness.TestFirehose.query;

import dev.millrace.acceptance.destinations.SnowflakeKey;
import dev.millrace.acceptance.firehose.GlueTable;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Postgres;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;

/**
 * Deliveries of one stream that each fail in another way. Every function and destination quotes the whole call in its error, as
 * careless ones do, and every bucket has a key. Records are JSON objects with the members {@code id} and {@code name}.
 */
final class FailingDeliveries implements AutoCloseable {
    static final String TRIGGER = "trigger";
    static final String TO_OBJECTS = "channel to objects";
    private static final String QUEUE = "arn:aws:sqs:us-east-1:" + Server.ACCOUNT + ":failures";
    private static final String REDSHIFT = "jdbc:redshift://cluster.example.us-east-1.redshift.amazonaws.com:5439/dev";
    private static final String SECRET = "arn:aws:secretsmanager:us-east-1:" + Server.ACCOUNT + ":secret:splunk-AbCdEf";
    private static final String WITHOUT_RIGHTS = Users.arn(Server.ACCOUNT, "role/unentitled");
    private static final String RETRIES = "RetryOptions: {DurationInSeconds: 600}";
    private static final String PARTITIONED =
            "DynamicPartitioningConfiguration: {Enabled: true}, BufferingHints: {SizeInMBs: 64,"
                    + " IntervalInSeconds: 60}, Prefix: '~/data/!{partitionKeyFromQuery:name}/', ";

    /** Those that stand still with an error that quotes a record, and those that write errors at once, by their kinds. */
    final Map<String, String> stalled = new LinkedHashMap<>();

    final Map<String, String> rejecting = new LinkedHashMap<>();
    final Marker partOfPrivateKey;
    private final String privateKey;
    private final Marker password;
    private final Postgres postgres = new Postgres();
    private final TestFunction throwing =
            TestFunction.replying(call -> quote(200, call).with("X-Amz-Function-Error", "Unhandled"));
    private Lakehouse house;
    private TestStream stream;
    private String key;

    FailingDeliveries(Marker password) throws IOException {
        this.password = password;
        privateKey = SnowflakeKey.USUAL.privateKey();
        partOfPrivateKey = new Marker(privateKey.substring(100, 160));
        postgres.sql("CREATE USER marked SUPERUSER PASSWORD '" + password + "'; CREATE TABLE events (id bigint)");
    }

    /** Adds what they need in the server's configuration file. */
    Users configure(Users users) {
        String quoting = StubServer.serve("/" + UUID.randomUUID(), call -> quote(500, call));
        return users.role("unentitled", Users.allow("kinesis:*", "*"), Users.allow("kms:*", "*"))
                .role(throwing.name(), Users.EVERYTHING)
                .beside("""
                        secrets: {splunk: {hec_token: '%2$s'}},
                        endpoints: {'https://quoting.test': '%1$s', '%3$s': '%1$s', 'https://acme.snowflakecomputing.com': '%1$s',
                          'https://search.test': {url: '%1$s', username: 'admin', password: '%2$s'},
                          '%4$s': 'jdbc:postgresql://127.0.0.1:%5$d/postgres'}""".formatted(quoting, password, QUEUE, REDSHIFT, postgres.port()));
    }

    void create(Lakehouse house, TestStream stream, String keyArn) {
        this.house = house;
        this.stream = stream;
        this.key = "EncryptionConfiguration: {KMSEncryptionConfig: {AWSKMSKeyARN: '" + keyArn + "'}}";
        createChannels(keyArn);
        createToS3();
        createToOthers();
        stalled.put(
                TRIGGER,
                house.server()
                        .lambda()
                        .createEventSourceMapping(request -> request.eventSourceArn(stream.arn())
                                .functionName(throwing.name())
                                .startingPosition("TRIM_HORIZON")
                                .maximumRecordAgeInSeconds(600)
                                .destinationConfig(to -> to.onFailure(queue -> queue.destination(QUEUE))))
                        .eventSourceMappingArn());
    }

    @Override
    public void close() {
        postgres.close();
    }

    private void createChannels(String keyArn) {
        Map.of(
                        TO_OBJECTS,
                        ChannelRequest.toObjects(stream),
                        "channel to a table",
                        ChannelRequest.toTable(house.server(), stream, ChannelRequest.EVENT_SCHEMA))
                .forEach((kind, request) -> {
                    request.channel.encryptionConfiguration(
                            with -> with.encryptionType("KMS").keyId(keyArn));
                    rejecting.put(kind, request.create(house).arn());
                });
    }

    private void createToS3() {
        rejecting.put("function that throws", toS3(processors(throwing.asProcessor())));
        rejecting.put(
                "function that is away",
                toS3(processors(TestFunction.replying(call -> quote(500, call)).asProcessor())));
        rejecting.put("jq", toS3(PARTITIONED + processors(query("{name: error(.id)}"))));
        rejecting.put(
                "conversion",
                toS3("BufferingHints: {SizeInMBs: 64, IntervalInSeconds: 60}, "
                        + GlueTable.create(house.server(), "id bigint").conversion()));
        stalled.put(
                "denied partition",
                toS3("RoleARN: '" + WITHOUT_RIGHTS + "', " + PARTITIONED + processors(query("{name: .name}"))));
    }

    private void createToOthers() {
        String routed = "CatalogConfiguration: {CatalogARN: 'arn:aws:glue:us-east-1:" + Server.ACCOUNT + ":catalog'}, "
                + processors(query("{destinationDatabaseName: \"db\", destinationTableName: .name}"));
        String splunk = "RoleARN: null, HECEndpoint: 'https://quoting.test', HECEndpointType: 'Raw', ";
        stalled.put("absent table", to("Iceberg", routed));
        stalled.put("denied table", to("Iceberg", "RoleARN: '" + WITHOUT_RIGHTS + "', " + routed));
        stalled.put(
                "HTTP endpoint",
                to(
                        "HttpEndpoint",
                        "EndpointConfiguration: {Url: 'https://quoting.test', AccessKey: '" + password + "'}"));
        stalled.put("Splunk", to("Splunk", splunk + "HECToken: '" + password + "'"));
        stalled.put(
                "Splunk with a secret",
                to("Splunk", splunk + "SecretsManagerConfiguration: {Enabled: true, SecretARN: '" + SECRET + "'}"));
        stalled.put(
                "OpenSearch",
                to("Amazonopensearchservice", "ClusterEndpoint: 'https://search.test', IndexName: 'events'"));
        stalled.put("Redshift", to("Redshift", """
                ClusterJDBCURL: '%s', Username: 'marked', Password: '%s', S3Configuration: {ErrorOutputPrefix: null},
                CopyCommand: {DataTableName: 'events'}""".formatted(REDSHIFT, password)));
        // It fails at its login, before it has sent a record.
        to("Snowflake", """
                AccountUrl: 'https://acme.snowflakecomputing.com', Database: 'DB', Schema: 'PUBLIC', Table: 'EVENTS', User: 'loader',
                PrivateKey: '%s'""".formatted(privateKey));
    }

    private String toS3(String members) {
        return TestFirehose.toS3(house, stream, key + ", " + members).arn();
    }

    private String to(String type, String members) {
        String common = "{RoleARN: '%s', %s, S3Configuration: {%s, %s}}"
                .formatted(TestFirehose.ROLE, RETRIES, TestFirehose.BUCKET, key);
        return TestFirehose.named(house)
                .create(TestFirehose.from(stream) + ", " + type + "DestinationConfiguration: "
                        + Json.merged(json(common), json("{" + members + "}")))
                .arn();
    }

    private static StubServer.Reply quote(int status, StubServer.Call call) {
        return StubServer.Reply.of(
                status, call.header("Authorization") + call.header("X-Amz-Firehose-Access-Key") + " " + call.text());
    }
}
