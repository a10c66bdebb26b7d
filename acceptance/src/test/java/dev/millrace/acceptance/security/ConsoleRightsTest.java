package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Users.allow;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The console shows nobody more than the API would, and metrics keep to their account. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ConsoleRightsTest {
    private static final String CONSOLE = allow("millrace:GetConsole", "*");
    private static final String PLACE = "region=us-east-1&stream=secret";
    private static final String PUT = "{\"StreamName\": \"secret\", \"PartitionKey\": \"k\", \"Data\": \"\"}";

    private Server server;
    private TestStream stream;
    private String channel;
    private String letters;

    @BeforeAll
    void deliverADeadLetter() {
        server = new Users()
                .user("guest", CONSOLE)
                .user("payer", allow("millrace:GetCost", "*"))
                .user("planner", allow("millrace:GetCost", "*"), allow("kinesis:Describe*", "*"))
                .user("watcher", CONSOLE, allow("kinesis:Describe*", "*"), allow("firehose:Describe*", "*"))
                .user("reader", CONSOLE, allow("kinesis:GetRecords", "*"), allow("kinesis:Describe*", "*"))
                .user(
                        "european",
                        CONSOLE,
                        Users.when(allow("kinesis:*", "*"), "{StringEquals: {'aws:RequestedRegion': 'eu-west-1'}}"))
                .launch(Repository.newScratchDirectory())
                .start();
        stream = new TestStream(server.kinesis(), "secret").create(request -> {});
        TestChannel made = ChannelRequest.toObjects(stream).create(Lakehouse.local(server));
        stream.put("not JSON", request -> request.partitionKey("telling-key"));
        made.flush();
        channel = made.arn().substring(made.arn().lastIndexOf('/') + 1);
        letters = "letters?id=" + channel + "&object="
                + URLEncoder.encode(
                        get("test", "deliveries?id=" + channel)
                                .success()
                                .at("/deliveries/0/errors/0/place")
                                .asText(),
                        UTF_8);
    }

    @AfterAll
    void stop() {
        server.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"guest", "european", "stranger"})
    void theRightToTheConsoleAloneShowsNothing(String key) {
        assertThat(get(key, "streams").success().get("streams")).isEmpty();
        assertThat(get(key, "deliveries").success().get("deliveries")).isEmpty();
        assertThat(List.of(
                        get(key, "stream?" + PLACE),
                        get(key, "deliveries?id=" + channel),
                        get(key, letters),
                        post(key, "records", PLACE + "&from=oldest"),
                        post(key, "put?region=us-east-1", PUT)))
                .allSatisfy(reply -> assertThat(reply.status() + " " + reply.text())
                        .matches(key.equals("stranger") ? "40[04] .*(not found|no such).*" : "403 .*"));
        assertThat(stream.readAll()).hasSize(1);
    }

    @Test
    void theRightToDescribeShowsFiguresAndNothingOfTheRecords() {
        assertThat(get("test", "stream?" + PLACE).text()).contains("telling-key");
        assertThat(get("test", letters).text()).contains("DESERIALIZATION_ERROR");

        assertThat(get("watcher", "stream?" + PLACE).success().toString())
                .contains("WRITTEN_RECORDS")
                .doesNotContain("telling-key");
        assertThat(get("watcher", "deliveries?id=" + channel).success().toString())
                .contains("\"failedRecords\":1")
                .doesNotContain("s3://");
        assertThat(get("watcher", letters).status()).isEqualTo(403);
        assertThat(post("watcher", "records", PLACE + "&from=oldest").status()).isEqualTo(403);
    }

    @Test
    void theCostRoutePricesOnlyWhatTheKeyMayDescribe() {
        try (TestFirehose hose = TestFirehose.toS3(Lakehouse.local(server), "")) {
            assertThat(costFor("test")).contains(stream.name(), hose.name());
            assertThat(costFor("planner")).contains(stream.name()).doesNotContain(hose.name());
            assertThat(costFor("payer")).contains("\"regions\":[]");
        }
    }

    @Test
    void onlyTheDeliverysOwnErrorsCanBeOpened() {
        assertThat(get("test", letters + "-other").text()).contains("is not among the delivery's latest errors");
    }

    @Test
    void theCauseOfAnErrorTakesTheRightToReadTheSource() {
        TestStream source = TestStream.create(server.kinesis(), 1);
        try (TestFirehose hose = TestFirehose.toS3(Lakehouse.local(server), source, "")) {
            source.delete();

            assertThat(Metrics.of(server).with("name", hose.name()).get("delivery_failing"))
                    .isEqualTo(1);
            assertThat(get("reader", "deliveries").success().toString()).doesNotContain(hose.name());
            assertThat(get("test", "deliveries").text()).contains("was deleted");
            assertThat(get("watcher", "deliveries").text())
                    .contains(hose.name(), "those who may read the records")
                    .doesNotContain("was deleted");
        }
    }

    @Test
    void encryptedRecordsTakeTheRightToTheirKeyToo() {
        String key = new KeysCommand(server.data().resolve("keyring.json")).output("create");
        TestStream encrypted = TestStream.create(server.kinesis(), 1).encrypt(key);
        encrypted.put("hidden");
        String query = "region=us-east-1&from=oldest&stream=" + encrypted.name();

        assertThat(post("reader", "records", PLACE + "&from=oldest").text()).contains("not JSON");
        assertThat(post("test", "records", query).text()).contains("hidden");
        assertThat(post("reader", "records", query).text())
                .contains("kms:Decrypt")
                .doesNotContain("hidden");
        assertThat(get("test", "stream?" + query).success().get("keys")).hasSize(1);
        assertThat(get("reader", "stream?" + query).success().get("keys").isNull())
                .isTrue();
    }

    @Test
    void onlyTheOperatorsAccountSeesTheMetricsOfOthersAndOfTheNode() {
        TestStream theirs = TestStream.create(server.kinesisAs("stranger"), 1);

        assertThat(Metrics.as("stranger", server).text())
                .contains(theirs.name())
                .doesNotContain(Server.ACCOUNT, "millrace_disk", "jvm_");
        assertThat(Metrics.of(server).text()).contains(theirs.name(), "secret", "millrace_disk", "jvm_");
        theirs.delete();
    }

    private String costFor(String key) {
        return server.raw()
                .send(server.raw().as(key, "/_millrace/cost"))
                .success()
                .toString();
    }

    private RawClient.Reply get(String key, String path) {
        return server.raw().send(server.raw().as(key, "/_millrace/console/" + path));
    }

    private RawClient.Reply post(String key, String path, String body) {
        return server.raw()
                .send(server.raw()
                        .as(key, "/_millrace/console/" + path)
                        .POST(HttpRequest.BodyPublishers.ofString(body)));
    }
}
