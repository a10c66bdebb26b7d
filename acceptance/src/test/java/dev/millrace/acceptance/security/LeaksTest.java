package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Users.allow;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.services.firehose.FirehoseClient;
import software.amazon.awssdk.services.lambda.LambdaClient;

/** Puts markers into records and secrets, makes deliveries fail in every way, and looks for the markers. */
@Tag("store")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("integration")
class LeaksTest {
    private static final String ROUTES = allow("millrace:*", "*");
    private static final String DESCRIBE =
            "{Effect: 'Allow', Action: ['kinesis:Describe*', 'firehose:Describe*', 'firehose:List*', 'lambda:Get*', 'lambda:List*'], Resource: '*'}";

    private final Marker value = Marker.of("value");
    // A record's value that names a partition or a table. Names are not encrypted, so it may be on disk.
    private final Marker name = Marker.of("name");
    private final Marker password = Marker.of("password");
    private final Path data = Repository.newScratchDirectory();
    private final List<String> repliesToOthers = new ArrayList<>();
    private final List<Path> filesWithMarkers = new ArrayList<>();
    private FailingDeliveries deliveries;
    private Server server;
    private TestStream stream;
    private Map<String, JsonNode> flushes;

    @BeforeAll
    void provokeEachKindOfError() throws Exception {
        KeysCommand keys = new KeysCommand(Repository.newScratchDirectory().resolve("keyring.json"));
        String key = "arn:aws:kms:us-east-1:" + Server.ACCOUNT + ":key/" + keys.output("create", "marked");
        deliveries = new FailingDeliveries(password);
        server = deliveries
                .configure(new Users())
                .credential(
                        "marked",
                        "principal: '" + Users.arn(Server.ACCOUNT, "root") + "', sessionToken: '" + password + "'")
                .user("flusher", ROUTES)
                .user("watcher", ROUTES, DESCRIBE)
                .user("keyless", ROUTES, DESCRIBE, allow("kinesis:GetRecords", "*"))
                .launch(data)
                .with("--keyring", keys.keyring())
                .with("--log-level", "debug")
                .inOwnProcess()
                .start();
        stream = TestStream.createOnDemand(server.kinesis()).encrypt(key);
        deliveries.create(Lakehouse.local(server), stream, key);

        stream.put(
                json("{id: '%s', name: '%s'}".formatted(value, name)).toString(),
                put -> put.partitionKey(value.text()));
        stream.put(value + " is not JSON", put -> put.partitionKey(value.text()));
        makeBadCalls();
        flushes = Stream.of("test", "watcher", "keyless", "flusher").collect(toMap(user -> user, this::flushAs));
        lookEverywhere();

        // The deliveries give up: first by their retry settings, and the rest when the records expire.
        for (Duration step : List.of(Duration.ofHours(1), Duration.ofDays(2))) {
            server.advanceClock(step);
            flushAs("test");
        }
        lookEverywhere();
    }

    @AfterAll
    void stop() {
        deliveries.close();
        server.close();
    }

    @Test
    void whoeverMayReadTheRecordsSeesWhatEachErrorQuotes() {
        deliveries.stalled.forEach(
                (kind, arn) -> assertThat(entryOf("test", arn).path("reason").asText())
                        .as(kind)
                        .containsAnyOf(formsOf(value, name)));
    }

    @Test
    void noLogHasAMarker() throws IOException {
        String log = server.log();

        deliveries.stalled.forEach((kind, arn) -> assertThat(log).as(kind).contains(arn + " "));
        assertThat(log + server.output() + Files.readString(data.resolve("audit.log")))
                .contains("\"denial\"")
                .doesNotContain(formsOf(value, name, password, deliveries.partOfPrivateKey));
    }

    @Test
    void noReplyToAKeyThatMayNotReadTheRecordsHasAMarker() {
        deliveries.stalled.forEach((kind, arn) -> assertThat(List.of(entryOf("watcher", arn), entryOf("keyless", arn)))
                .as(kind)
                .allMatch(entry -> entry.path("reason").asText().contains("those who may read the records")));
        assertThat(repliesToOthers)
                .isNotEmpty()
                .allSatisfy(reply -> assertThat(reply).doesNotContain(formsOf(value, name, password)));
    }

    @Test
    void noFileHasARecordOrASecret() throws IOException {
        assertThat(filesWithMarkers).isEmpty();
        // The records did reach the buckets, so it is their key that hides them.
        assertThat(Lakehouse.local(server).linesUnder("").toString()).containsAnyOf(formsOf(value));
    }

    @Test
    void aFlushCountsTheDeliveriesThatAKeyMayNotDescribeAndNamesNone() {
        JsonNode flush = flushes.get("flusher");

        assertThat(flush.get("complete").asBoolean()).isFalse();
        assertThat(flush.get("remaining")).isEmpty();
        assertThat(flush.get("hidden").asInt())
                .isEqualTo(flushes.get("watcher").get("remaining").size());
    }

    @Test
    void aChannelAndATriggerAreCalledByName() {
        String trigger = deliveries.stalled.get(FailingDeliveries.TRIGGER);
        String channel = deliveries.rejecting.get(FailingDeliveries.TO_OBJECTS);
        String title = entryOf("watcher", trigger).get("name").asText();

        assertThat(title).startsWith(stream.name() + "->function-");
        assertThat(server.log())
                .contains(
                        "trigger=" + title + " delivery=" + trigger,
                        "channel="
                                + server.kinesis()
                                        .describeChannel(request -> request.channelARN(channel))
                                        .channelDescription()
                                        .channelName()
                                + " delivery=" + channel);
    }

    @Test
    void deadLettersGetALineThatSaysWhereTheyAre() {
        deliveries.rejecting.forEach((kind, arn) -> assertThat(server.log())
                .as(kind)
                .containsPattern(arn + " failedRecords=\\d+ They are in the error output, as \\S.*\\. See s3://"));
    }

    /** Each fails, and its reply goes to the caller who sent the marker. */
    private void makeBadCalls() {
        RawClient raw = server.raw();
        assertThat(List.of(
                        raw.call(
                                "PutRecord", Encoding.JSON, Map.of("Data", value.text(), "PartitionKey", value.text())),
                        raw.send(raw.as("test", "/_millrace/flush")
                                .setHeader("Authorization", RawClient.basic("test", password.text()))
                                .POST(HttpRequest.BodyPublishers.noBody())),
                        raw.post("/_millrace/console/put?region=us-east-1", "{\"Data\": " + value + "}")))
                .allMatch(reply -> reply.status() / 100 == 4);
        assertThatThrownBy(() ->
                        stream.put("", put -> put.partitionKey(value.text().repeat(10))))
                .isInstanceOf(AwsServiceException.class);
        assertThatThrownBy(() -> new TestStream(server.kinesisAs("watcher"), stream.name()).put(value.text()))
                .hasMessageContaining("not authorized");
    }

    private void lookEverywhere() throws IOException {
        for (String user : List.of("watcher", "keyless", "flusher")) {
            repliesToOthers.add(flushes.get(user).toString());
            for (String route : List.of("metrics", "cost", "console/deliveries", "console/streams")) {
                RawClient.Reply reply = server.raw().send(server.raw().as(user, "/_millrace/" + route));
                assertThat(reply.status()).as(route).isEqualTo(200);
                repliesToOthers.add(reply.text());
            }
        }
        FirehoseClient firehose = server.as("watcher", FirehoseClient.builder());
        firehose.listDeliveryStreams(request -> request.limit(100))
                .deliveryStreamNames()
                .forEach(hose -> repliesToOthers.add(
                        Json.of(firehose.describeDeliveryStream(request -> request.deliveryStreamName(hose)))
                                .toString()
                                // AWS describes this one secret, and Terraform compares it with its own.
                                .replace("\"HECToken\":\"" + password, "")));
        repliesToOthers.add(Json.of(server.as("watcher", LambdaClient.builder()).listEventSourceMappings())
                .toString());
        for (Marker marker : List.of(value, password, deliveries.partOfPrivateKey)) {
            filesWithMarkers.addAll(marker.filesIn(data));
        }
    }

    private JsonNode flushAs(String user) {
        return server.raw()
                .send(server.raw().as(user, "/_millrace/flush").POST(HttpRequest.BodyPublishers.noBody()))
                .success();
    }

    private JsonNode entryOf(String user, String arn) {
        return flushes.get(user)
                .get("remaining")
                .valueStream()
                .filter(left -> left.get("delivery").asText().equals(arn))
                .findAny()
                .orElse(MissingNode.getInstance());
    }

    private static String[] formsOf(Marker... markers) {
        return Stream.of(markers).flatMap(marker -> marker.forms().stream()).toArray(String[]::new);
    }
}
