package dev.millrace.acceptance.destinations;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StandIn;
import dev.millrace.acceptance.harness.TestFirehose;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** What is sent to OpenSearch and Elasticsearch, seen by a stand-in: a real cluster cannot be told to be busy, and knows no SigV4. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class BulkRequestsTest {
    private final List<StandIn.Call> calls = new CopyOnWriteArrayList<>();
    private Server server;

    @BeforeAll
    void start(@TempDir Path data) throws IOException {
        String address = StandIn.serve("/bulk", call -> {
            boolean first = calls.isEmpty();
            calls.add(call);
            Stream<String> items = call.text()
                    .lines()
                    .filter(line -> !line.contains("_index"))
                    .map(line -> "{index: {status: " + (first && line.contains("busy") ? 429 : 201) + "}}");
            return StandIn.Reply.of(200, json(items.collect(joining(", ", "{items: [", "]}"))));
        });
        Path file = Files.writeString(data.resolve("millrace.yaml"), """
                endpoints:
                  https://basic.test: {url: "%s", username: admin, password: sécret}
                  https://signed.test: {url: "%1$s", sign: true}
                """.formatted(address));
        server = Launch.on(data.resolve("data"))
                .with("--config", file)
                .with("--allow-hosts", "none")
                .withFrozenClock()
                .start();
    }

    @BeforeEach
    void forget() {
        calls.clear();
    }

    @AfterAll
    void stop() {
        server.close();
    }

    @Test
    void onlyTheDocumentsThatWerePutOffAreSentAgainUnderTheSameIds() {
        try (TestFirehose hose = create(
                "Elasticsearch",
                "ClusterEndpoint: 'https://basic.test', TypeName: 'doc', IndexRotationPeriod: 'NoRotation'")) {
            assertThat(hose.putJson("{a: 1}", "{busy: 1}").tryFlush()).isNotEmpty();
            hose.flush();

            List<String> lines = calls.get(0).text().lines().toList();
            assertThat(calls.get(1).text().lines()).isEqualTo(lines.subList(2, 4));
            assertThat(lines.get(0))
                    .matches("\\{\"index\":\\{\"_index\":\"logs\",\"_type\":\"doc\",\"_id\":\".+\"}}")
                    .isNotEqualTo(lines.get(2));
            assertThat(calls.get(0).header("Authorization"))
                    .isEqualTo("Basic " + Base64.getEncoder().encodeToString("admin:sécret".getBytes(UTF_8)));
        }
    }

    @Test
    void indexesRotateByTheArrivalAndAWeekStartsOnSunday() {
        // The last Sunday of a year whose next Saturday is in January.
        server.advanceClock(Duration.between(server.now(), Instant.parse("2098-12-28T05:00:00Z")));
        for (String period : List.of("OneHour", "OneDay", "OneWeek", "OneMonth")) {
            try (TestFirehose hose = create(
                    "Amazonopensearchservice",
                    "ClusterEndpoint: 'https://signed.test', DocumentIdOptions: {DefaultDocumentIdFormat: 'NO_DOCUMENT_ID'}, IndexRotationPeriod: '"
                            + period + "'")) {
                hose.put("{}").flush();
            }
        }

        assertThat(calls)
                .map(call -> call.text()
                        .replace("{\"index\":{\"_index\":\"logs-", "")
                        .replace("\"}}\n{}\n", ""))
                .containsExactly("2098-12-28-05", "2098-12-28", "2099-w01", "2098-12");
        assertThat(calls.get(0).header("Authorization")).contains("/us-east-1/es/aws4_request");
    }

    @Test
    void serverlessIsSignedForItsOwnServiceAndCannotBeSwitchedAway() {
        try (TestFirehose hose = create("AmazonOpenSearchServerless", "CollectionEndpoint: 'https://signed.test'")) {
            hose.put("{}").flush();

            assertThat(calls.get(0).text()).isEqualTo("{\"index\":{\"_index\":\"logs\"}}\n{}\n");
            assertThat(calls.get(0).header("Authorization")).contains("/aoss/aws4_request", "x-amz-content-sha256");
            assertInvalid(() -> hose.updateS3(TestFirehose.BUCKET)).contains("to or from OpenSearch");
        }
    }

    @Test
    void documentsGetIdsByDefaultThoughTheDescriptionDoesNotSaySo() {
        try (TestFirehose hose = create("Amazonopensearchservice", "ClusterEndpoint: 'https://basic.test'")) {
            hose.put("{}").flush();

            assertThat(calls.get(0).text()).contains("\"_id\":");
            assertThat(hose.destination("Amazonopensearchservice").has("DocumentIdOptions"))
                    .isFalse();
        }
    }

    @Test
    void aDomainNeedsAnAddressAndTakesNoType() {
        assertInvalid(() -> create("Elasticsearch", "DomainARN: 'arn:aws:es:us-east-1:000000000000:domain/logs'"))
                .contains("has no address", "endpoints: {");
        assertInvalid(() -> create("Amazonopensearchservice", "ClusterEndpoint: 'https://basic.test', TypeName: 'doc'"))
                .contains("TypeName must be empty");
    }

    private TestFirehose create(String type, String members) {
        return TestFirehose.named(Lakehouse.local(server))
                .create("%sDestinationConfiguration: {RoleARN: '%s', IndexName: 'logs', S3Configuration: {%s}, %s}"
                        .formatted(type, TestFirehose.ROLE, TestFirehose.BUCKET, members));
    }
}
