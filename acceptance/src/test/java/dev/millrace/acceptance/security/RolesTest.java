package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Refusals.assertDenied;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertNotValid;
import static dev.millrace.acceptance.harness.Users.allow;
import static dev.millrace.acceptance.harness.Users.deny;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import software.amazon.awssdk.services.firehose.FirehoseClient;
import software.amazon.awssdk.services.lambda.LambdaClient;
import software.amazon.awssdk.services.s3.S3Client;

/** Nobody reads a stream, or writes where they may not, by having it delivered. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RolesTest {
    private static final String[] SERVICES = {
        allow("kinesis:*Channel", "*"), allow("firehose:*", "*"), allow("lambda:*", "*")
    };
    private static final String WEAK = Users.arn(Server.ACCOUNT, "role/weak");

    private final Users users = new Users()
            .user("builder", SERVICES)
            .user("passer", SERVICES[0], SERVICES[1], SERVICES[2], allow("iam:PassRole", WEAK))
            .role("weak", allow("s3:*", "*"))
            .role(
                    "least",
                    Stream.of(
                                    "glue:GetTable",
                                    "kinesis:GetRecords",
                                    "s3:PutObject",
                                    "s3:GetObject",
                                    "s3tables:CreateNamespace",
                                    "s3tables:CreateTable",
                                    "s3tables:UpdateTableMetadataLocation",
                                    "glue:GetSchemaVersion")
                            .map(action -> allow(action, "*"))
                            .toArray(String[]::new))
            .roleOf(Users.OTHER_ACCOUNT, "firehose", Users.EVERYTHING)
            .beside("""
                    functions: {enrich: '%1$s'}, secrets: {key: {api_key: 'k'}},
                    endpoints: {'https://own.test': '%1$s', 'https://shared.test': {url: '%1$s', accounts: [%2$s]}}""".formatted(StubServer.address(), Users.OTHER_ACCOUNT));
    private final Server server = users.launch(Repository.newScratchDirectory()).start();
    private final Lakehouse house = Lakehouse.local(server);

    @AfterAll
    void stop() {
        server.close();
    }

    @Test
    void everyKindOfDeliveryNeedsPassRoleAndARoleThatMayRead() {
        TestStream stream = TestStream.createOnDemand(server.kinesis());

        assertDenied(() -> channelAs("builder", stream, WEAK)).contains("iam:PassRole", WEAK);
        assertDenied(() -> channelAs("passer", stream, TestFirehose.ROLE)).contains("iam:PassRole");
        assertDenied(() -> channelAs("passer", stream, WEAK)).contains("kinesis:GetRecords");
        assertDenied(() -> firehoseAs("builder", stream, WEAK)).contains("iam:PassRole", WEAK);
        assertDenied(() -> firehoseAs("passer", stream, TestFirehose.ROLE)).contains("iam:PassRole");
        assertInvalid(() -> firehoseAs("passer", stream, WEAK)).contains(WEAK, "kinesis:GetRecords");
        assertThatThrownBy(() -> triggerAs("builder", stream, "weak")).hasMessageContaining("iam:PassRole");
        assertThatThrownBy(() -> triggerAs("passer", stream, "delivery")).hasMessageContaining("iam:PassRole");
        assertThatThrownBy(() -> triggerAs("passer", stream, "weak"))
                .hasMessageContainingAll(WEAK, "kinesis:GetRecords");
    }

    @Test
    void aRoleMustBeDefinedAndOfTheCallersAccount() {
        TestStream stream = TestStream.createOnDemand(server.kinesis());
        String undefined = Users.arn(Server.ACCOUNT, "role/undefined");

        assertNotValid(() -> channelAs("test", stream, undefined)).contains(undefined + " is not defined");
        assertInvalid(() -> firehoseAs("test", stream, undefined)).contains(undefined + " is not defined");
        assertDenied(() -> firehoseAs("test", stream, Users.arn(Users.OTHER_ACCOUNT, "role/firehose")))
                .contains("Cross-account pass role");
    }

    @Test
    void whoeverCannotPassAFirehoseStreamsRoleCannotTurnItToAnotherBucket() {
        try (TestFirehose firehose = TestFirehose.toS3(house, TestStream.createOnDemand(server.kinesis()), "")) {
            assertDenied(() -> server.as("passer", FirehoseClient.builder())
                            .updateDestination(request -> request.deliveryStreamName(firehose.name())
                                    .currentDeliveryStreamVersionId("1")
                                    .destinationId("destinationId-000000000001")
                                    .extendedS3DestinationUpdate(
                                            update -> update.roleARN(WEAK).bucketARN("arn:aws:s3:::mine"))))
                    .contains("iam:PassRole", TestFirehose.ROLE);
        }
    }

    @Test
    void aDeliveryWaitsWhileItsRoleLacksARightAndLosesNothing() {
        TestStream stream = TestStream.createOnDemand(server.kinesis());
        try (TestChannel objects = ChannelRequest.toObjects(stream).create(house);
                TestChannel table = ChannelRequest.toTable(server, stream, ChannelRequest.EVENT_SCHEMA)
                        .create(house);
                TestFirehose firehose = TestFirehose.toS3(house, stream, "")) {
            users.role("delivery", Users.EVERYTHING, deny("s3:PutObject", "*"), deny("s3tables:*", "*"))
                    .role("firehose", Users.EVERYTHING, deny("kinesis:GetRecords", "*"))
                    .applyTo(server);
            stream.put(ChannelRequest.event(1));

            assertThat(objects.tryFlush().orElseThrow()).contains("role/delivery", "s3:PutObject");
            assertThat(table.tryFlush().orElseThrow()).contains("role/delivery", "s3tables:");
            assertThat(firehose.tryFlush().toString()).contains("role/firehose", "kinesis:GetRecords");
            assertThat(objects.lines()).isEmpty();
            assertThat(firehose.lines("")).isEmpty();

            users.role("delivery", Users.EVERYTHING)
                    .role("firehose", Users.EVERYTHING)
                    .applyTo(server);
            assertThat(firehose.flush().lines("")).containsExactly(ChannelRequest.event(1));
            assertThat(objects.lines()).containsExactly(ChannelRequest.event(1));
            assertThat(table.total("records")).isEqualTo(1);
        }
    }

    @Test
    void aTriggerStopsWhileItsRoleMayNotRead() {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        TestFunction function = TestFunction.replying(call -> StubServer.Reply.of(200, "null"));
        users.role(function.name(), allow("kinesis:GetRecords", stream.arn())).applyTo(server);
        triggerAs("test", stream, function.name());
        users.role(function.name()).applyTo(server);

        stream.put("held back");

        assertThat(server.raw().post("/_millrace/flush", "").text()).contains("kinesis:GetRecords");
        assertThat(function.calls()).isEmpty();
        users.role(function.name(), allow("kinesis:GetRecords", stream.arn())).applyTo(server);
        server.flush();
        assertThat(function.calls()).hasSize(1);
    }

    @Test
    void noRoleWritesIntoAnotherAccountsBucketAndNoFlushTellsOfAnotherAccountsDeliveries() {
        S3Client stranger = server.s3As("stranger");
        stranger.createBucket(request -> request.bucket("strangers"));

        try (TestFirehose firehose =
                TestFirehose.toS3(house, "BucketARN: 'arn:aws:s3:::strangers'").put("intruding")) {
            assertThat(firehose.tryFlush().toString()).contains("no resource-based policy allows");
            assertThat(new Lakehouse(server, stranger).keys("strangers", "")).isEmpty();
            assertThat(server.raw()
                            .send(server.raw()
                                    .as("stranger", "/_millrace/flush")
                                    .POST(HttpRequest.BodyPublishers.noBody()))
                            .success()
                            .get("remaining"))
                    .isEmpty();
        }
    }

    @Test
    void theRightsThatTheManualListsAreEnoughForATableAndAFirehoseStreamWaitsForThemPastItsRetryTime() {
        String least = Users.arn(Server.ACCOUNT, "role/least");
        TestStream stream = TestStream.createOnDemand(server.kinesis());
        try (TestChannel channel = ChannelRequest.toTable(server, stream, ChannelRequest.EVENT_SCHEMA)
                        .with(request -> request.channel.serviceExecutionRoleARN(least))
                        .create(house);
                TestFirehose firehose = TestFirehose.named(house)
                        .create("""
                                IcebergDestinationConfiguration: {RoleARN: '%s', S3Configuration: {%s}, RetryOptions: {DurationInSeconds: 0},
                                  CatalogConfiguration: {CatalogARN: 'arn:aws:glue:us-east-1:%s:catalog/s3tablescatalog/lake'},
                                  DestinationTableConfigurationList: [{DestinationDatabaseName: 'tests', DestinationTableName: '%s'}]}""".formatted(least, TestFirehose.BUCKET, Server.ACCOUNT, channel.name()))) {
            stream.put(ChannelRequest.event(1));
            firehose.put(ChannelRequest.event(2));

            assertThat(firehose.tryFlush().toString()).contains("glue:UpdateTable");
            assertThat(channel.total("records")).isEqualTo(1);
            users.role("least", allow("glue:UpdateTable", "*"), allow("s3:PutObject", "*"), allow("s3:GetObject", "*"))
                    .applyTo(server);

            assertThat(firehose.flush().errors("")).isEmpty();
            assertThat(channel.total("records")).isEqualTo(2);
        }
    }

    @Test
    void aRoleThatMayNotSeeATableIsToldWhatAnyRoleIsToldOfAnAbsentOne() {
        users.role("blind", allow("s3:*", "*")).applyTo(server);
        String destination = """
                IcebergDestinationConfiguration: {RoleARN: '%s', S3Configuration: {%s},
                  CatalogConfiguration: {CatalogARN: 'arn:aws:glue:us-east-1:%s:catalog/s3tablescatalog/lake'},
                  DestinationTableConfigurationList: [{DestinationDatabaseName: 'tests', DestinationTableName: '%s'}]}""";
        String blind = Users.arn(Server.ACCOUNT, "role/blind");
        try (TestChannel channel = ChannelRequest.toTable(
                        server, TestStream.createOnDemand(server.kinesis()), ChannelRequest.EVENT_SCHEMA)
                .create(house)) {
            for (String table : List.of(channel.name(), "absent")) {
                assertInvalid(() -> TestFirehose.named(house)
                                .submit(destination.formatted(blind, TestFirehose.BUCKET, Server.ACCOUNT, table)))
                        .endsWith("glue:GetTable for the given table or the table does not exist.");
                assertInvalid(() -> TestFirehose.named(house)
                                .submit(destination.formatted(
                                        TestFirehose.ROLE, TestFirehose.BUCKET, "111111111111", table)))
                        .isEqualTo("The catalog is another account's.");
            }
        }
    }

    @Test
    void theFilesEntriesThatNameNoAccountAreTheOperatorsAlone() {
        String http = "HttpEndpointDestinationConfiguration: {RoleARN: '" + TestFirehose.ROLE + "', S3Configuration: {"
                + TestFirehose.PLACE + "}, EndpointConfiguration: {Url: 'https://%s.test'}%s}";
        String secret = ", SecretsManagerConfiguration: {Enabled: true, SecretARN: 'arn:aws:secretsmanager:us-east-1:"
                + Server.ACCOUNT + ":secret:key-AbCdEf'}";
        String function = TestFirehose.s3(TestFirehose.processors(TestFirehose.processor(
                "Lambda", "LambdaArn", "arn:aws:lambda:us-east-1:" + Server.ACCOUNT + ":function:enrich")));
        try (Server own = users.launch(Repository.newScratchDirectory())
                .without("--lambda-endpoint")
                .start()) {
            FirehoseClient stranger = own.as("stranger", FirehoseClient.builder());
            Consumer<String> inOtherAccount =
                    members -> create(stranger, members.replace(Server.ACCOUNT, Users.OTHER_ACCOUNT));

            List.of(http.formatted("own", secret), function).forEach(members -> create(own.firehose(), members));
            inOtherAccount.accept(http.formatted("shared", ""));

            assertInvalid(() -> inOtherAccount.accept(http.formatted("own", "")))
                    .contains("for this account");
            assertInvalid(() -> inOtherAccount.accept(http.formatted("shared", secret)))
                    .contains("is not configured");
            assertInvalid(() -> inOtherAccount.accept(function)).contains("is not configured");
        }
    }

    private void create(FirehoseClient client, String members) {
        TestFirehose firehose = TestFirehose.named(house);
        client.createDeliveryStream(
                request -> Json.fill(request.deliveryStreamName(firehose.name()), firehose.settings(members)));
    }

    private void channelAs(String key, TestStream stream, String role) {
        server.kinesisAs(key)
                .createChannel(ChannelRequest.toObjects(stream)
                        .with(request -> request.channel.serviceExecutionRoleARN(role))
                        .build());
    }

    private void firehoseAs(String key, TestStream stream, String role) {
        create(
                server.as(key, FirehoseClient.builder()),
                (TestFirehose.from(stream) + ", " + TestFirehose.s3("")).replace(TestFirehose.ROLE, role));
    }

    private void triggerAs(String key, TestStream stream, String function) {
        server.as(key, LambdaClient.builder())
                .createEventSourceMapping(request -> request.eventSourceArn(stream.arn())
                        .functionName(function)
                        .startingPosition("TRIM_HORIZON"));
    }
}
