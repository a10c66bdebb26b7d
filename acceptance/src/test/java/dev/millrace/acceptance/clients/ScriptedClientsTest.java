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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the same steps in each language's SDK, with its signatures checked. A script only reports what it saw, and is judged here. */
@ParameterizedClass
@CsvSource({"boto3, http", "boto3, https", "JavaScript, http", "JavaScript, https"})
@Tag("integration")
class ScriptedClientsTest {
    private static final Path SCRIPTS = Repository.ROOT.resolve("acceptance/src/test/clients");

    private final Server server = Server.secured();
    private final TestStream stream = new TestStream(server.kinesis(), TestStream.newName());

    @Parameter(0)
    String sdk;

    @Parameter(1)
    String scheme;

    @Test
    void roundTrips() {
        JsonNode seen = run("round_trip.py", "round-trip.js");

        assertThat(seen.get("shards").asInt()).isEqualTo(3);
        assertThat(seen.get("texts")).map(JsonNode::asText).containsExactly("één", "two", "");
        assertThat(seen.get("arrivalMillis").asLong())
                .isEqualTo(stream.readAll().get(0).approximateArrivalTimestamp().toEpochMilli());
        assertThat(seen.get("error").asText()).isEqualTo("Stream absent under account 000000000000 not found.");
    }

    @Test
    void subscribesResumesWithNoGapOrRepeatAndFollowsASplit() {
        stream.create(request -> request.shardCount(1));

        JsonNode seen = run("fan_out.py", "fan-out.js");

        assertThat(seen.get("texts"))
                .map(JsonNode::asText)
                .containsExactly("before", "pushed", "while away", "in the child");
        assertThat(seen.get("children"))
                .map(JsonNode::asText)
                .containsExactly(TestStream.shardId(1), TestStream.shardId(2));
        assertThat(seen.get("lastContinuation").isNull()).isTrue();
    }

    private JsonNode run(String python, String javascript) {
        String trusted = server.selfSignedCertificate().toString();
        return sdk.equals("boto3")
                ? run(Tools.require("boto3", "bin/python"), "python/" + python, Map.of("AWS_CA_BUNDLE", trusted))
                : run(
                        Tools.require("nodejs", "bin/node"),
                        "javascript/" + javascript,
                        Map.of(
                                "NODE_PATH",
                                Tools.require("javascript-sdk", "node_modules").toString(),
                                "NODE_EXTRA_CA_CERTS",
                                trusted));
    }

    private JsonNode run(Path interpreter, String script, Map<String, String> variables) {
        String endpoint = scheme + "://127.0.0.1:" + server.port();
        List<String> command =
                List.of(interpreter.toString(), SCRIPTS.resolve(script).toString(), endpoint, stream.name());
        return Encoding.JSON.read(
                new Program(command, variables).awaitExit().successfulOutput().getBytes(UTF_8));
    }
}
