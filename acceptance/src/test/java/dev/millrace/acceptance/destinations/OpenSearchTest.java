package dev.millrace.acceptance.destinations;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Json.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Ports;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.Tools;
import dev.millrace.acceptance.harness.Unprivileged;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Against a real OpenSearch. */
@Tag("slow")
class OpenSearchTest extends DestinationSuite {
    private static final String DOMAIN = "arn:aws:es:us-east-1:" + Server.ACCOUNT + ":domain/logs";

    private final List<Integer> ports = Ports.free(2);
    private final HttpClient http = HttpClient.newBuilder()
            .proxy(HttpClient.Builder.NO_PROXY)
            .version(HttpClient.Version.HTTP_1_1)
            .build();
    private Program cluster;

    @Override
    int start() throws IOException {
        Path home = Unprivileged.require("opensearch", "libexec/opensearch");
        Path directory = Unprivileged.newDirectory();
        Files.copy(home.resolve("config/log4j2.properties"), directory.resolve("log4j2.properties"));
        Files.writeString(
                directory.resolve("jvm.options"),
                "-Xmx512m\n-XX:TieredStopAtLevel=1\n-javaagent:agent/opensearch-agent.jar\n-Djava.io.tmpdir="
                        + directory);
        Files.writeString(directory.resolve("opensearch.yml"), """
                discovery.type: single-node
                network.host: 127.0.0.1
                http.port: %d
                transport.port: %d
                path.data: %3$s/data
                path.logs: %3$s/logs
                cluster.routing.allocation.disk.threshold_enabled: false
                """.formatted(ports.get(0), ports.get(1), directory));
        cluster = Unprivileged.start(
                directory,
                Map.of(
                        "OPENSEARCH_PATH_CONF",
                        directory.toString(),
                        "OPENSEARCH_JAVA_HOME",
                        Tools.require("opensearch", "lib/jvm").toString(),
                        "OPENSEARCH_TMPDIR",
                        directory.toString()),
                home.resolve("bin/opensearch"));
        eventually()
                .until(() -> cluster.output().contains("] started")
                        || !cluster.handle().isAlive());
        assertThat(cluster.handle().isAlive())
                .as(cluster.output() + cluster.errors())
                .isTrue();
        return ports.get(0);
    }

    @AfterAll
    void stop() {
        if (cluster != null) {
            cluster.close();
        }
    }

    @Override
    String configuration(int proxyPort) {
        return "endpoints: {'%s': 'http://127.0.0.1:%d', 'https://search.test': 'http://127.0.0.1:%2$d'}"
                .formatted(DOMAIN, proxyPort);
    }

    @Override
    String type() {
        return "Amazonopensearchservice";
    }

    @Override
    String prepare(String stream) {
        return "DomainARN: '" + DOMAIN + "', IndexName: '~'";
    }

    @Override
    List<Long> arrived(TestFirehose hose) {
        call("POST", "/_refresh");
        return call("GET", "/" + hose.name() + "*/_search?size=10000").findValues("id").stream()
                .map(JsonNode::asLong)
                .toList();
    }

    @Override
    void assertErrorFormat(TestFirehose hose) {
        assertThat(errorWith(hose, "AmazonOpenSearchService-failed", "esDocumentId", "esIndexName", "esTypeName")
                        .get("esIndexName")
                        .asText())
                .matches(hose.name() + "-\\d{4}-\\d\\d-\\d\\d");
    }

    @Test
    void aDocumentThatTheMappingRefusesFailsAloneAndARecordCannotBecomeACommand() throws Exception {
        try (TestFirehose hose = create("")) {
            hose.put(event(1), "{\"id\": \"text\"}", "{}\n{\"delete\":{}}", "{\n\"id\": 3}", event(2))
                    .flush();

            assertThat(arrived(hose)).containsExactlyInAnyOrder(1L, 2L);
            assertThat(hose.errors(""))
                    .map(error -> error.get("errorCode").asText())
                    .containsExactly("400", "OS.MalformedData", "OS.MalformedData");
        }
    }

    @ParameterizedTest
    @CsvSource({"Elasticsearch, ClusterEndpoint", "AmazonOpenSearchServerless, CollectionEndpoint"})
    void theOtherShapesReachItToo(String type, String member) {
        try (TestFirehose hose = TestFirehose.named(Lakehouse.local(server))
                .create(
                        "%sDestinationConfiguration: {RoleARN: '%s', %s: 'https://search.test', IndexName: '~', S3Configuration: {%s}}"
                                .formatted(type, TestFirehose.ROLE, member, TestFirehose.BUCKET))) {
            assertThat(arrived(hose.put(event(1)).flush())).containsExactly(1L);
        }
    }

    private JsonNode call(String method, String path) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + ports.get(0) + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .build();
        return json(http.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .join()
                .body());
    }
}
