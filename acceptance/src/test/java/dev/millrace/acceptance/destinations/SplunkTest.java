package dev.millrace.acceptance.destinations;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Patience.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.TestFirehose.processor;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.StandIn;
import dev.millrace.acceptance.harness.TestFirehose;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Against a strict stand-in, written from the reference of Splunk's HTTP Event Collector. A token stands for an index. */
class SplunkTest extends DestinationSuite {
    private final Map<String, Index> indexes = new ConcurrentHashMap<>();

    private static final class Index {
        final Queue<String> lines = new ConcurrentLinkedQueue<>();
        final Map<String, List<String>> unacknowledged = new ConcurrentHashMap<>();
        final AtomicLong lastAck = new AtomicLong();
        volatile boolean acknowledges = true;
        volatile boolean stalls;
    }

    @Override
    int start() {
        StandIn.serve("/splunk/services/collector/", this::answer);
        indexes.put("secret-token", new Index());
        return standInPort();
    }

    /** Events count as indexed only once they have been acknowledged, on their channel and with the balancer's cookie. */
    private StandIn.Reply answer(StandIn.Call call) throws IOException {
        Index index = indexes.get(call.header("Authorization").replaceFirst("^Splunk ", ""));
        String channel =
                UUID.fromString(call.header("X-Splunk-Request-Channel")).toString();
        if (index == null) {
            return StandIn.Reply.of(403, json("{text: 'Invalid token', code: 4}"));
        }
        if (call.uri().getPath().endsWith("/ack")) {
            assertThat(call.header("Cookie")).isEqualTo("AWSELB=indexer-1");
            long id = call.document().at("/acks/0").longValue();
            List<String> lines = index.stalls ? null : index.unacknowledged.remove(channel + id);
            index.lines.addAll(requireNonNullElse(lines, List.of()));
            return StandIn.Reply.of(200, json("{acks: {'" + id + "': " + (lines != null) + "}}"));
        }
        boolean raw = call.uri().getPath().endsWith("/raw");
        if (call.text().contains("bad")
                || !(raw || call.text().lines().allMatch(line -> json(line).has("event")))) {
            return StandIn.Reply.of(400, json("{text: 'Invalid data format', code: 6}"));
        }
        long id = index.lastAck.getAndIncrement();
        index.unacknowledged.put(
                channel + id,
                call.text()
                        .lines()
                        .map(line -> raw ? line : json(line).get("event").toString())
                        .toList());
        return StandIn.Reply.of(
                        200, json("{text: 'Success', code: 0" + (index.acknowledges ? ", ackId: " + id : "") + "}"))
                .with("Set-Cookie", "AWSELB=indexer-1; Path=/");
    }

    @Override
    String configuration(int gatePort) {
        return "endpoints: {'https://splunk.test:8088': 'http://127.0.0.1:" + gatePort
                + "/splunk'}, secrets: {login: {hec_token: 'secret-token'}}";
    }

    @Override
    String type() {
        return "Splunk";
    }

    @Override
    String prepare(String stream) {
        indexes.put(stream, new Index());
        return "RoleARN: null, HECEndpoint: 'https://splunk.test:8088', HECEndpointType: 'Raw', HECToken: '~'";
    }

    @Override
    List<Long> arrived(TestFirehose hose) {
        return indexes.get(hose.name()).lines.stream()
                .map(DestinationSuite::idIn)
                .toList();
    }

    @Override
    void assertErrorFormat(TestFirehose hose) {
        assertThat(errorWith(hose, "splunk-failed", "EventId").get("errorCode").asText())
                .isEqualTo("Splunk.ConnectionClosed");
    }

    @Override
    boolean rejectsOneByOne() {
        return false;
    }

    @Override
    boolean neverDuplicates() {
        return false;
    }

    @Test
    void eventsGoToTheEventEndpointWithATokenFromASecret() throws Exception {
        try (TestFirehose hose = create("HECEndpointType: 'Event', HECToken: null, " + BY_SECRET + ", "
                + processors(processor("AppendDelimiterToRecord")))) {
            hose.putJson("{event: 1}", "{event: 2}").flush();

            assertThat(indexes.get("secret-token").lines).containsExactly("1", "2");
        }
    }

    @Test
    void aWrongTokenAndOneWithoutAcknowledgementAreToldApart() throws Exception {
        try (TestFirehose wrong = create("HECToken: 'wrong', RetryOptions: {DurationInSeconds: 0}");
                TestFirehose silent = create("RetryOptions: {DurationInSeconds: 0}")) {
            indexes.get(silent.name()).acknowledges = false;

            assertThat(wrong.put("a").flush().failures("")).containsExactly("a Splunk.InvalidToken");
            assertThat(silent.put("a").flush().failures("")).containsExactly("a Splunk.DisabledAck");
            assertInvalid(() -> create("HECEndpoint: 'splunk.test'"))
                    .isEqualTo("Invalid HECEndpoint. Supported endpoint format is https://<domain>:<port>.");
        }
    }

    @Test
    void anAcknowledgementIsAwaitedUntilItsTimeout() throws Exception {
        try (TestFirehose hose = create(
                "HECAcknowledgmentTimeoutInSeconds: 200, RetryOptions: {DurationInSeconds: 0}, BufferingHints: {SizeInMBs: 1, IntervalInSeconds: 0}")) {
            Index index = indexes.get(hose.name());
            index.stalls = true;
            hose.put("a");
            eventually().until(() -> !index.unacknowledged.isEmpty());
            assertThat(server.raw()
                            .post("/_millrace/flush", "{\"timeoutSeconds\": 0.3}")
                            .success()
                            .get("complete")
                            .asBoolean())
                    .isFalse();

            server.advanceClock(Duration.ofSeconds(200));

            assertThat(hose.failures("")).containsExactly("a Splunk.AckTimeout");
        }
    }
}
