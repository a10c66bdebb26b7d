package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Patience.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Gate;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Ports;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Tools;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Keys at a KMS endpoint, which is moto's. */
class KmsTest {
    @TempDir
    Path data;

    @Test
    void keysAtKmsEncryptAndTheirStateIsFollowedThroughAnOutageAndARestart() throws IOException {
        int port = Ports.free(1).get(0);
        List<String> command =
                List.of(Tools.require("moto", "bin/moto_server").toString(), "-H", "127.0.0.1", "-p", "" + port);
        try (Program moto = new Program(command, Map.of("MOTO_ACCOUNT_ID", Server.ACCOUNT));
                Gate gate = new Gate(port)) {
            eventually().until(() -> moto.errors().contains("Running on"));
            Launch launch = Launch.on(data).with("--kms-endpoint", "http://127.0.0.1:" + gate.port());
            String secret = "secret-" + UUID.randomUUID();
            String key;
            TestStream written;
            try (Server server = launch.start()) {
                key = kms(server, port, "CreateKey", "{}")
                        .at("/KeyMetadata/KeyId")
                        .asText();
                kms(server, port, "CreateAlias", "{AliasName: 'alias/orders', TargetKeyId: '" + key + "'}");
                written = TestStream.create(server.kinesis(), 1);

                assertRefused("KMSNotFoundException", () -> written.encrypt("alias/absent"));
                written.encrypt("alias/orders").put(secret);
            }
            assertThat(DataFiles.holding(List.of(secret), data)).isEmpty();
            assertThat(data.resolve("keyring.json")).doesNotExist();

            try (Server server = launch.start()) {
                TestStream stream = written.via(server.kinesisWithoutRetries());
                gate.set(Gate.Mode.CLOSED);
                assertThatThrownBy(stream::readAll).hasMessageContaining("KMS");
                assertThatThrownBy(() -> stream.put("refused")).hasMessageContaining("KMS");
                gate.set(Gate.Mode.OPEN);
                server.advanceClock(Duration.ofSeconds(5));
                assertThat(stream.readTexts()).containsExactly(secret);

                Consumer<String> change = operation -> {
                    kms(server, port, operation, "{KeyId: '" + key + "', PendingWindowInDays: 7}");
                    server.advanceClock(Duration.ofMinutes(6));
                };
                change.accept("DisableKey");
                assertRefused("KMSDisabledException", stream::readAll);
                assertRefused("KMSDisabledException", () -> stream.put("refused"));
                change.accept("EnableKey");
                stream.put("again");
                assertThat(stream.readTexts()).containsExactly(secret, "again");
                change.accept("ScheduleKeyDeletion");
                assertRefused("KMSInvalidStateException", stream::readAll);
            }
        }
    }

    private static JsonNode kms(Server server, int port, String operation, String members) {
        RawClient.Reply reply = server.raw()
                .send(HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/"))
                        .header("X-Amz-Target", "TrentService." + operation)
                        .header("Content-Type", "application/x-amz-json-1.1")
                        .header(
                                "Authorization",
                                "AWS4-HMAC-SHA256 Credential=test/20250101/us-east-1/kms/aws4_request, SignedHeaders=host, Signature=0")
                        .POST(HttpRequest.BodyPublishers.ofString(json(members).toString())));
        assertThat(reply.status()).as(reply::text).isEqualTo(200);
        return json(reply.text());
    }
}
