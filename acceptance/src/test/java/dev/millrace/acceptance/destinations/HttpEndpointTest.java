package dev.millrace.acceptance.destinations;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.Ports;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TcpProxy;
import dev.millrace.acceptance.harness.TestFirehose;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Against the {@link EndpointReceiver} stand-in. */
class HttpEndpointTest extends DestinationSuite {
    private final Map<String, EndpointReceiver> receivers = new ConcurrentHashMap<>();
    private final int tlsPort = Ports.free(1).get(0);
    private volatile String secret = "{\"api_key\": \"from-the-manager\"}";

    @Override
    int start() {
        return stubPort();
    }

    @Override
    void change(Launch flags) {
        flags.with("--secrets-endpoint", StubServer.serve("/secrets-manager", call -> {
            assertThat(call.header("X-Amz-Target")).isEqualTo("secretsmanager.GetSecretValue");
            assertThat(call.header("Authorization")).contains("/us-east-1/secretsmanager/aws4_request");
            assertThat(call.document().get("SecretId").asText()).isEqualTo(SECRET_ARN);
            return StubServer.Reply.of(200, Json.of(Map.of("SecretString", secret)));
        }));
    }

    @Override
    String configuration(int proxyPort) {
        return "endpoints: {'https://collector.test': 'http://127.0.0.1:%d/http', 'https://aws-api.newrelic.com': 'http://127.0.0.1:%1$d/http', 'https://untrusted.test': 'https://127.0.0.1:%d'}"
                .formatted(proxyPort, tlsPort);
    }

    @Override
    String type() {
        return "HttpEndpoint";
    }

    @Override
    String prepare(String stream) {
        StubServer.serve("/http/" + stream, receivers.computeIfAbsent(stream, absent -> new EndpointReceiver()));
        return "EndpointConfiguration: {Url: 'https://collector.test/~'}";
    }

    @Override
    List<Long> arrived(TestFirehose hose) {
        return receivers.get(hose.name()).records.stream()
                .map(DestinationSuite::idIn)
                .toList();
    }

    @Override
    void assertErrorFormat(TestFirehose hose) {
        assertThat(errorWith(hose, "http-endpoint-failed", "subsequenceNumber", "dataId")
                        .get("errorCode")
                        .asText())
                .isEqualTo("HttpEndpoint.ConnectionReset");
    }

    @Override
    boolean rejectsOneByOne() {
        return false;
    }

    @Override
    boolean neverDuplicates() {
        return false;
    }

    @Override
    void assertRestoreWasHarmless(TestFirehose hose) {
        assertThat(receivers.get(hose.name()).calls)
                .map(call -> call.header("X-Amz-Firehose-Request-Id"))
                .doesNotHaveDuplicates();
    }

    @Test
    void recordsThatWereGivenUpBeforeARestartStillCountAsFailed() throws Exception {
        TestFirehose created = create("S3Configuration: {CompressionFormat: 'GZIP'}");
        EndpointReceiver receiver = receivers.get(created.name());
        receiver.fault = reply -> StubServer.Reply.of(receiver.calls.size() == 1 ? 413 : 503, reply.body());
        IntStream.range(0, 20).forEach(batch -> created.putBytes(Collections.nCopies(500, new byte[2])));
        assertThat(created.put(event(1)).tryFlush()).isNotEmpty();

        try (TestFirehose hose = restart(created)) {
            receiver.fault = null;
            eventually().until(() -> hose.tryFlush().isEmpty());

            assertThat(arrived(hose)).containsExactly(1L);
            assertCounts(hose, 1, 10_000);
            assertThat(Metrics.of(server).with("name", hose.name()).get("delivery_failed_bytes_total"))
                    .isEqualTo(20_000);
        }
    }

    @Test
    void aPartnersRequestHasTheKeyTheAttributesAndGzipAndTheKeyIsNeverShown() throws Exception {
        try (TestFirehose hose = create("""
                EndpointConfiguration: {Url: 'https://aws-api.newrelic.com/~/firehose/v1?x=1', Name: 'New Relic', AccessKey: 'licence key'},
                RequestConfiguration: {ContentEncoding: 'GZIP', CommonAttributes: [{AttributeName: 'é', AttributeValue: 'a\\tb'}]},
                S3BackupMode: 'AllData'""")) {
            hose.put(event(1), "").flush();

            StubServer.Call call = receivers.get(hose.name()).calls.get(0);
            assertThat(call.uri()).hasToString("/http/" + hose.name() + "/firehose/v1?x=1");
            assertThat(Stream.of("Content-Encoding", "X-Amz-Firehose-Access-Key", "X-Amz-Firehose-Source-Arn")
                            .map(call::header))
                    .containsExactly("gzip", "licence key", hose.arn());
            assertThat(json(call.header("X-Amz-Firehose-Common-Attributes")))
                    .isEqualTo(json("{commonAttributes: {'é': 'a\\tb'}}"));
            assertThat(receivers.get(hose.name()).records).containsExactly(event(1), "");
            assertThat(hose.bodies("data")).containsExactly(event(1));
            assertThat(hose.destination(type()).get("EndpointConfiguration").toString())
                    .contains("New Relic");
            assertThat(server.raw()
                                    .send(server.raw()
                                            .request("", Encoding.JSON)
                                            .setHeader("X-Amz-Target", "Firehose_20150804.DescribeDeliveryStream")
                                            .POST(java.net.http.HttpRequest.BodyPublishers.ofString(
                                                    hose.settings("DeliveryStreamName: '~'")
                                                            .toString())))
                                    .success()
                            + server.log())
                    .doesNotContain("licence key");
        }
    }

    @Test
    void aKeyThatTheReceiverQuotesReachesNeitherTheLogNorTheErrorOutput() throws Exception {
        try (TestFirehose hose =
                create("EndpointConfiguration: {AccessKey: 'quoted-key'}, RetryOptions: {DurationInSeconds: 0}")) {
            receivers.get(hose.name()).fault = reply -> StubServer.Reply.of(401, "unknown key quoted-key");

            assertThat(hose.put("a").flush().bodies("") + server.log())
                    .contains("unknown key ***")
                    .doesNotContain("quoted-key");
        }
    }

    Stream<Arguments> faults() {
        return Stream.of(
                arguments("DestinationException", (UnaryOperator<StubServer.Reply>)
                        reply -> StubServer.Reply.of(201, reply.body())),
                arguments("DestinationException", (UnaryOperator<StubServer.Reply>)
                        reply -> StubServer.Reply.of(307, reply.body()).with("Location", "/elsewhere")),
                arguments("InvalidResponseFromDestination", (UnaryOperator<StubServer.Reply>)
                        reply -> reply.with("Content-Type", "text/plain")),
                arguments("InvalidResponseFromDestination", (UnaryOperator<StubServer.Reply>)
                        reply -> StubServer.Reply.of(200, "{\"requestId\": \"other\", \"timestamp\": 1}")),
                arguments("ResponseTooLarge", (UnaryOperator<StubServer.Reply>)
                        reply -> StubServer.Reply.of(200, reply.body() + " ".repeat(1 << 20))));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("faults")
    void onlyAWellFormedTwoHundredIsSuccessAndNoRetryTimeMeansOneTry(String code, UnaryOperator<StubServer.Reply> fault)
            throws Exception {
        try (TestFirehose hose = create("RetryOptions: {DurationInSeconds: 0}")) {
            receivers.get(hose.name()).fault = fault;

            assertThat(hose.put("a").flush().failures("")).containsExactly("a HttpEndpoint." + code);
            assertThat(receivers.get(hose.name()).calls).hasSize(1);
        }
    }

    @Test
    void aRetryKeepsItsIdTakesTheLatestKeyAndIsNotMadeAfter413() throws Exception {
        try (TestFirehose hose = create(BY_SECRET + ", EndpointConfiguration: {AccessKey: 'overridden'}")) {
            EndpointReceiver receiver = receivers.get(hose.name());
            receiver.fault = reply -> StubServer.Reply.of(503, reply.body());
            assertThat(hose.put("a").tryFlush()).isNotEmpty();
            secret = "{\"api_key\": \"rotated\"}";
            receiver.fault = reply -> StubServer.Reply.of(413, "");

            server.advanceClock(Duration.ofMinutes(1));

            assertThat(receiver.calls)
                    .map(call -> call.header("X-Amz-Firehose-Access-Key"))
                    .startsWith("from-the-manager")
                    .endsWith("rotated");
            assertThat(receiver.calls.stream()
                            .map(call -> call.header("X-Amz-Firehose-Request-Id"))
                            .distinct())
                    .hasSize(1);
            assertThat(hose.flush().failures("")).containsExactly("a HttpEndpoint.DestinationException");
        }
    }

    @Test
    void aRequestHasAtMostTenThousandRecordsAndAnOutageCostsThemAllOneRetryTime() throws Exception {
        try (TestFirehose hose = create("")) {
            IntStream.range(0, 42).forEach(batch -> hose.putBytes(Collections.nCopies(500, new byte[1])));
            proxy.set(TcpProxy.Mode.CLOSED);
            assertThat(hose.tryFlush()).isNotEmpty();

            server.advanceClock(Duration.ofMinutes(66));

            assertThat(hose.keys("errors")).hasSize(3);
        }
    }

    @Test
    void aCertificateThatNobodyHasVouchedForIsRefused() throws Exception {
        try (Server untrusted = Launch.on(Repository.newScratchDirectory())
                        .with("--port", tlsPort)
                        .start();
                TestFirehose hose = create("EndpointConfiguration: {Url: 'https://untrusted.test'}")) {
            assertThat(hose.put("a").tryFlush())
                    .singleElement()
                    .asString()
                    .contains("TLS with 127.0.0.1:" + untrusted.port() + " failed");
        }
    }

    @Test
    void aHostThatTheOperatorHasNotAllowedIsRefusedWhenItIsSet() {
        assertInvalid(() -> create("EndpointConfiguration: {Url: 'https://collector.test.other.test/'}"))
                .contains("--allow-hosts");
        assertInvalid(() -> create("EndpointConfiguration: {Url: 'https://collector.test/../admin'}"))
                .contains("'..'");
        assertInvalid(() -> create("EndpointConfiguration: {AccessKey: 'a\\u0001b'}"))
                .contains("control characters");
    }

    @Test
    void anUpdateSwitchesBetweenDestinationsAndTakesWhatIsWaiting() throws Exception {
        try (TestFirehose hose = TestFirehose.toS3(Lakehouse.local(server), "").put(event(1))) {
            String http = "HttpEndpointDestinationUpdate: {" + prepare(hose.name());
            assertRefused("ValidationException", () -> hose.update(http + "}")).contains("s3Configuration");

            hose.update(http + ", S3Update: {" + TestFirehose.BUCKET + "}}");
            assertThat(arrived(hose.flush())).containsExactly(1L);
            hose.updateS3(TestFirehose.BUCKET);

            assertThat(hose.put("b").flush().bodies("data")).containsExactly("b");
        }
    }
}
