package dev.millrace.acceptance.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Tools;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the same round trip in each language's SDK. A script only reports what it saw, and is judged here. */
class ScriptedClientsTest {
    private static final Path SCRIPTS = Repository.ROOT.resolve("acceptance/src/test/clients");

    private final Server server = Server.shared();

    @ParameterizedTest
    @ValueSource(strings = {"http", "https"})
    void boto3RoundTrips(String scheme) {
        assertRoundTrip(
                Tools.require("boto3", "bin/python"),
                "python/round_trip.py",
                scheme,
                Map.of("AWS_CA_BUNDLE", server.selfSignedCertificate().toString()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"http", "https"})
    void theJavaScriptSdkRoundTrips(String scheme) {
        assertRoundTrip(
                Tools.require("nodejs", "bin/node"),
                "javascript/round-trip.js",
                scheme,
                Map.of(
                        "NODE_PATH",
                                Tools.require("javascript-sdk", "node_modules").toString(),
                        "NODE_EXTRA_CA_CERTS", server.selfSignedCertificate().toString()));
    }

    private void assertRoundTrip(Path interpreter, String script, String scheme, Map<String, String> variables) {
        TestStream stream = new TestStream(server.kinesis(), TestStream.newName());
        String endpoint = scheme + "://127.0.0.1:" + server.port();
        List<String> command =
                List.of(interpreter.toString(), SCRIPTS.resolve(script).toString(), endpoint, stream.name());

        String report = new Program(command, variables).awaitExit().successfulOutput();

        JsonNode seen = Encoding.JSON.read(report.getBytes(UTF_8));
        assertThat(seen.get("shards").asInt()).isEqualTo(3);
        assertThat(seen.get("texts")).map(JsonNode::asText).containsExactly("één", "two", "");
        assertThat(seen.get("arrivalMillis").asLong())
                .isEqualTo(stream.readAll().get(0).approximateArrivalTimestamp().toEpochMilli());
        assertThat(seen.get("error").asText()).isEqualTo("Stream absent under account 000000000000 not found.");
    }
}
