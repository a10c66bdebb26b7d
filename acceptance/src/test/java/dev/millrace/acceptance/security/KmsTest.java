package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static dev.millrace.acceptance.harness.Refusals.assertS3Error;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Moto;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TcpProxy;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.core.sync.RequestBody;

/** Keys at a KMS endpoint, which is moto's. */
@Tag("integration")
class KmsTest {
    @TempDir
    Path data;

    @Test
    void keysAtKmsEncryptAndTheirStateIsFollowedThroughAnOutageAndARestart() throws IOException {
        try (Moto moto = new Moto();
                TcpProxy proxy = new TcpProxy(moto.awaitPort())) {
            Launch launch = Launch.on(data).with("--kms-endpoint", "http://127.0.0.1:" + proxy.port());
            String secret = "secret-" + UUID.randomUUID();
            String key;
            TestStream written;
            try (Server server = launch.start()) {
                key = kms(server, moto, "CreateKey", "{}")
                        .at("/KeyMetadata/KeyId")
                        .asText();
                kms(server, moto, "CreateAlias", "{AliasName: 'alias/orders', TargetKeyId: '" + key + "'}");
                written = TestStream.create(server.kinesis(), 1);

                assertRefused("KMSNotFoundException", () -> written.encrypt("alias/absent"));
                written.encrypt("alias/orders").put(secret);
                server.s3().createBucket(request -> request.bucket(Lakehouse.BUCKET));
                server.s3()
                        .putObject(
                                request -> request.bucket(Lakehouse.BUCKET)
                                        .key("k")
                                        .serverSideEncryption("aws:kms")
                                        .ssekmsKeyId("alias/orders"),
                                RequestBody.fromString(secret));
            }
            assertThat(DataFiles.holding(List.of(secret), data)).isEmpty();
            assertThat(data.resolve("keyring.json")).doesNotExist();
            if (!Launch.ON_KAFKA) {
                assertThat(Cli.offline("check", data).successfulOutput())
                        .contains("Not checked: ", key + " is at a KMS endpoint");
            }

            try (Server server = launch.start()) {
                TestStream stream = written.via(server.kinesisWithoutRetries());
                proxy.set(TcpProxy.Mode.CLOSED);
                assertThatThrownBy(stream::readAll).hasMessageContaining("KMS");
                assertThatThrownBy(() -> stream.put("refused")).hasMessageContaining("KMS");
                proxy.set(TcpProxy.Mode.OPEN);
                server.advanceClock(Duration.ofSeconds(5));
                assertThat(stream.readTexts()).containsExactly(secret);
                assertThat(Lakehouse.local(server).read("k")).asString().isEqualTo(secret);

                Consumer<String> change = operation -> {
                    kms(server, moto, operation, "{KeyId: '" + key + "', PendingWindowInDays: 7}");
                    server.advanceClock(Duration.ofMinutes(6));
                };
                change.accept("DisableKey");
                assertRefused("KMSDisabledException", stream::readAll);
                assertS3Error(
                        400,
                        "KMS.DisabledException",
                        () -> Lakehouse.local(server).read("k"));
                assertRefused("KMSDisabledException", () -> stream.put("refused"));
                change.accept("EnableKey");
                stream.put("again");
                assertThat(stream.readTexts()).containsExactly(secret, "again");
                change.accept("ScheduleKeyDeletion");
                assertRefused("KMSInvalidStateException", stream::readAll);
            }
        }
    }

    private static JsonNode kms(Server server, Moto moto, String operation, String members) {
        return json(moto.call(
                server.raw(),
                "kms",
                json(members).toString(),
                "X-Amz-Target",
                "TrentService." + operation,
                "Content-Type",
                "application/x-amz-json-1.1"));
    }
}
