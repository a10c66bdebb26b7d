package dev.millrace.acceptance.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.SdkOperations;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.core.protocol.MarshallingType;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.core.traits.RequiredTrait;
import software.amazon.awssdk.services.cloudwatch.CloudWatchClient;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.firehose.FirehoseClient;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.lambda.LambdaClient;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.utils.builder.SdkBuilder;

/** Walks every operation and route, as each kind of caller who must be kept out. In the end their owner walks them. */
@Tag("embedded")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class EveryRouteTest {
    private static final String NAME = "walked";
    private static final String DENIED = "403 .*|400 .*AccessDeniedException.*";

    private Server server;
    private List<Route> routes;

    @BeforeAll
    void createOneOfEverything() throws IOException {
        server = new Users()
                .role(NAME, Users.EVERYTHING)
                .launch(Repository.newScratchDirectory())
                .withClockFrozenAt(System.currentTimeMillis())
                .start();

        Map<String, String> values = new HashMap<>(Map.of(
                "stream",
                "arn:aws:kinesis:us-east-1:" + Server.ACCOUNT + ":stream/" + NAME,
                "bucket",
                URLEncoder.encode(ChannelRequest.TABLE_BUCKET_ARN, UTF_8),
                "account",
                Server.ACCOUNT));
        Route.readAll(values).stream().filter(Route::creates).forEach(route -> assertSucceeds(route.naming(NAME)));
        TestStream stream = new TestStream(server.kinesis(), NAME);
        TestStream elastic = TestStream.createOnDemand(server.kinesis());
        ChannelRequest channel = ChannelRequest.toObjects(elastic);
        values.putAll(Map.of(
                "elastic", elastic.arn(),
                "consumer", stream.register("reader"),
                "iterator", stream.iterator(ShardIteratorType.TRIM_HORIZON),
                "channel", channel.create(Lakehouse.local(server)).arn(),
                "channelRequest",
                        Json.of(ChannelRequest.toObjects(TestStream.createOnDemand(server.kinesis()))
                                        .build())
                                .toString(),
                "mapping",
                        server.lambda()
                                .createEventSourceMapping(request -> request.eventSourceArn(elastic.arn())
                                        .functionName(NAME)
                                        .startingPosition("LATEST"))
                                .uuid(),
                "version",
                        server.glue()
                                .getSchemaVersion(request -> request.schemaId(
                                                id -> id.registryName(NAME).schemaName(NAME))
                                        .schemaVersionNumber(number -> number.latestVersion(true)))
                                .schemaVersionId(),
                "upload", upload("parts"),
                "abandoned", upload("abandoned")));
        server.s3().putObject(request -> request.bucket(NAME).key("object"), RequestBody.fromString("x"));
        server.s3().createBucket(request -> request.bucket("metadata"));
        server.s3()
                .putObject(
                        request -> request.bucket("metadata").key("table.metadata.json"), RequestBody.fromString("""
                {"format-version": 1, "location": "s3://metadata/table", "last-updated-ms": 0, "last-column-id": 0,
                 "schema": {"type": "struct", "fields": []}, "partition-spec": []}"""));
        server.advanceClock(Duration.ZERO);
        routes = Route.readAll(values).stream()
                .map(route -> route.naming("second"))
                .toList();
    }

    @AfterAll
    void stop() {
        server.close();
    }

    @Test
    void unsigned() throws IOException {
        assertRefusedWithNoEffect(
                routes,
                route -> route.unsigned(server),
                "401 .*|40[03] .*(MissingAuthenticationToken|AccessDenied).*|403 |404 .*A call is a POST.*");
    }

    @Test
    void withAnUnknownKey() throws IOException {
        assertRefusedWithNoEffect(
                routes,
                signedBy("unknown", "test"),
                "401 .*|40[03] .*(UnrecognizedClient|InvalidClientTokenId|InvalidAccessKeyId).*|403 ");
    }

    @Test
    void withAWrongSecret() throws IOException {
        assertRefusedWithNoEffect(
                routes, signedBy("test", "wrong"), "401 .*|40[03] .*(InvalidSignature|SignatureDoesNotMatch).*|403 ");
    }

    @Test
    void withAChangedBody() throws IOException {
        assertRefusedWithNoEffect(
                routes,
                route -> signedBy("test", "test")
                        .apply(route)
                        .method(
                                route.method(),
                                HttpRequest.BodyPublishers.ofString(
                                        route.body() + (route.body().startsWith("Action=") ? "&" : " "))),
                "401 .*|40[03] .*(InvalidSignature|SignatureDoesNotMatch|XAmzContentSHA256Mismatch).*|400 ");
    }

    @Test
    void withASignatureOfLongAgo() throws IOException {
        assertRefusedWithNoEffect(
                routes,
                route -> route.signed(server, "test", "test", Duration.ofMinutes(-20)),
                "401 .*|40[03] .*(Signature expired|RequestTimeTooSkewed).*|403 ");
    }

    @Test
    void withNoPermission() throws IOException {
        assertRefusedWithNoEffect(those(Route::needsPermission), signedBy("nobody", "nobody"), DENIED);
    }

    /** A name without an account is looked up in the caller's, where there is no such thing. */
    @Test
    void fromAnotherAccount() throws IOException {
        assertRefusedWithNoEffect(
                those(route -> !route.namesNoOwner()),
                signedBy("stranger", "stranger"),
                DENIED
                        + "|40[04] .*(NotFoundException|walked under account 2+ not found|in the same account|is another account's).*");
    }

    @Test
    void noOperationOfAnSdkIsServedThatTheWalkLeavesOut() {
        Map.of(
                        "kinesis", KinesisAsyncClient.class,
                        "firehose", FirehoseClient.class,
                        "glue", GlueClient.class,
                        "dynamodb", DynamoDbClient.class,
                        "monitoring", CloudWatchClient.class)
                .forEach((service, client) -> {
                    List<String> walked =
                            those(route -> route.service().equals(service)
                                            && !route.target().isEmpty())
                                    .stream()
                                    .map(Route::target)
                                    .toList();
                    String prefix = walked.get(0).replaceFirst("\\..*", ".");
                    assertThat(SdkOperations.namesOf(client).stream()
                                    .map(name -> prefix + name)
                                    .filter(target -> !walked.contains(target)))
                            .allSatisfy(target -> assertThat(Route.toOperation(service, target, "{}")
                                            .sendAs("test", server)
                                            .text())
                                    .as(target)
                                    .containsAnyOf("UnknownOperationException", " is not supported"));
                });
    }

    @Test
    void nothingElseOfLambdaStsOrS3IsServedWithoutPermission() {
        Map.of(
                        LambdaClient.class, server.as("nobody", LambdaClient.builder()),
                        StsClient.class, server.as("nobody", StsClient.builder()),
                        S3Client.class, server.s3As("nobody"))
                .forEach((type, client) -> assertThat(callable(type))
                        .isNotEmpty()
                        .allSatisfy(method -> assertThatThrownBy(
                                        () -> method.invoke(client, namingWhatExists(method.getParameterTypes()[0])),
                                        "%s",
                                        method)
                                .cause()
                                .isInstanceOfSatisfying(
                                        AwsServiceException.class, EveryRouteTest::assertDeniedOrUnsupported)));
    }

    @Test
    void noEndpointOfTheCatalogIsLeftOut() {
        assertThat(server.raw()
                        .get("/iceberg/v1/config?warehouse=" + ChannelRequest.TABLE_BUCKET_ARN)
                        .success()
                        .get("endpoints"))
                .isNotEmpty()
                .allSatisfy(endpoint -> assertThat(routes)
                        .anyMatch(route -> (route.method() + " " + route.path())
                                .matches(endpoint.asText()
                                        .replace(" ", " /iceberg")
                                        .replaceAll("\\{\\w+}", "[^/]+"))));
    }

    @Test
    void onlyHealthIsOpen() {
        assertThat(server.raw()
                        .send(HttpRequest.newBuilder(server.endpoint().resolve("/_millrace/health")))
                        .status())
                .isEqualTo(200);
    }

    @Test
    @Order(Integer.MAX_VALUE - 1)
    void callsThatNameNoOwnerShowAnotherAccountNothingOfThisOne() {
        // Two are left out: a bucket has one name for all accounts, and no role can be passed to another.
        assertThat(those(route -> route.namesNoOwner()
                        && !route.path().equals("/second")
                        && !route.body().contains(":role/")))
                .isNotEmpty()
                .allSatisfy(route -> assertThat(answerTo(route.signed(server, "stranger", "stranger", Duration.ZERO)))
                        .as("%s", route)
                        .startsWith("200")
                        .doesNotContain(NAME, Server.ACCOUNT));
    }

    /** So each was refused for its caller, and not for some fault of the request. */
    @Test
    @Order(Integer.MAX_VALUE)
    void theOwnerSucceedsWithTheSameRequests() {
        assertThat(routes).allSatisfy(this::assertSucceeds);
        assertThat(server.filteredLog()).isEmpty();
    }

    private void assertSucceeds(Route route) {
        assertThat(answerTo(signedBy("test", "test").apply(route)))
                .as("%s", route)
                .matches("20\\d .*");
    }

    private void assertRefusedWithNoEffect(
            List<Route> walked, Function<Route, HttpRequest.Builder> request, String answer) throws IOException {
        Object controls = controls();
        Map<Path, Integer> files = DataFiles.hashesIn(server.data());

        assertThat(walked)
                .hasSizeGreaterThan(100)
                .allSatisfy(route -> assertThat(answerTo(request.apply(route)))
                        .as("%s", route)
                        .matches(answer));

        assertThat(DataFiles.hashesIn(server.data())).isEqualTo(files);
        assertThat(controls()).isEqualTo(controls);
    }

    /** To ask for the time writes it to the store. */
    private Object controls() {
        return List.of(server.now(), server.raw().get("/_millrace/faults").success());
    }

    private String answerTo(HttpRequest.Builder request) {
        RawClient.Reply reply = server.raw().send(request);
        return reply.status() + " " + (reply.header("x-amzn-ErrorType") + reply.text()).replaceAll("[^ -~]", " ");
    }

    private Function<Route, HttpRequest.Builder> signedBy(String key, String secret) {
        return route -> route.signed(server, key, secret, Duration.ZERO);
    }

    private List<Route> those(Predicate<Route> wanted) {
        return routes.stream().filter(wanted).toList();
    }

    private String upload(String key) {
        return server.s3()
                .createMultipartUpload(request -> request.bucket(NAME).key(key))
                .uploadId();
    }

    private static void assertDeniedOrUnsupported(AwsServiceException refusal) {
        if (refusal.statusCode() != 403) {
            assertThat(refusal.awsErrorDetails().errorCode())
                    .as(refusal::getMessage)
                    .isIn("UnsupportedOperationException", "InvalidAction", "NotImplemented");
        }
    }

    /**
     * Leaves out one operation that needs no permission, and two that the SDK sends to other hosts. It also leaves out DeleteObjects
     * and Lambda's mappings and tags, which {@code routes.txt} covers with valid requests.
     */
    private static Stream<Method> callable(Class<?> client) {
        return SdkOperations.methodsOf(client)
                .filter(method -> method.getParameterCount() == 1)
                .filter(
                        method -> !method.getName()
                                .matches(
                                        "getCallerIdentity|.*Paginator|writeGetObjectResponse|listDirectoryBuckets|deleteObjects"))
                .filter(method -> client != LambdaClient.class
                        || !method.getName().matches(".*EventSourceMappings?|listTags|(un)?tagResource"));
    }

    /** Also fills the members without which the SDK would fail the call itself, and never send it. */
    private static Object namingWhatExists(Class<?> request) throws ReflectiveOperationException {
        return fill((SdkPojo) request.getMethod("builder").invoke(null));
    }

    private static Object fill(SdkPojo builder) {
        for (SdkField<?> field : builder.sdkFields()) {
            String member = field.memberName();
            // The SDK makes CopySource from SourceBucket and SourceKey.
            if ((field.containsTrait(RequiredTrait.class) && !member.equals("CopySource"))
                    || member.equals("VersionNumber")
                    || (field.marshallingType() == MarshallingType.STRING
                            && member.matches(".*Bucket|.*Key|.*Name|UUID|Resource|.*Arn|(Statement|Callback)Id"))) {
                field.set(builder, valueFor(field));
            }
        }
        return ((SdkBuilder<?, ?>) builder).build();
    }

    private static Object valueFor(SdkField<?> field) {
        return switch (field.marshallingType().getTargetClass().getSimpleName()) {
            case "SdkPojo" -> fill(field.constructor().get());
            case "List" -> List.of();
            case "Boolean" -> true;
            case "Integer" -> 1;
            case "Long" -> 1L;
            default -> field.memberName().endsWith("Key") ? "object" : NAME;
        };
    }
}
