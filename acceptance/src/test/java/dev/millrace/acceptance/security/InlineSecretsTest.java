package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The secrets in a Firehose stream's settings, and what happens when their key is lost. */
class InlineSecretsTest {
    private final Path data = Repository.newScratchDirectory();
    private final Path keyring = data.resolve("keyring.json");
    private final List<String> keysReceived = new CopyOnWriteArrayList<>();
    private final String collector = StubServer.serve("/" + UUID.randomUUID(), call -> {
        keysReceived.add(call.header("X-Amz-Firehose-Access-Key"));
        return StubServer.Reply.of(
                200, Json.of(Map.of("requestId", call.header("X-Amz-Firehose-Request-Id"), "timestamp", 1)));
    });

    @Test
    void theyAreOnNoDiskAndALostKeyStopsOnlyTheDeliveriesThatNeedIt() throws IOException {
        TestFirehose mended;
        TestFirehose deleted;
        try (Server server = launch().start()) {
            mended = create(server, "first-marker").put("a").flush();
            deleted = create(server, "other-marker");
            mended.update("HttpEndpointDestinationUpdate: {RetryOptions: {DurationInSeconds: 0}}");
            mended.put("b").flush();

            assertThat(DataFiles.holding(List.of("-marker"), data)).isEmpty();
        }
        Files.delete(keyring);

        try (Server server = launch().start()) {
            Lakehouse house = Lakehouse.local(server);
            TestFirehose hose = mended.via(house).put("c");
            assertThat(hose.tryFlush()).singleElement().asString().contains("AccessKey cannot be decrypted");
            assertThat(hose.errors("")).isEmpty();
            assertThat(hose.describe().versionId()).isEqualTo("2");
            assertThat(TestFirehose.toS3(house, "").put("plain").flush().bodies("data"))
                    .containsExactly("plain");
            assertThatThrownBy(
                            () -> hose.update("HttpEndpointDestinationUpdate: {RetryOptions: {DurationInSeconds: 5}}"))
                    .hasMessageContaining("give it again with UpdateDestination");

            hose.update("HttpEndpointDestinationUpdate: {" + endpoint("second-marker") + "}");
            eventually().until(() -> hose.tryFlush().isEmpty());
            assertThat(keysReceived).containsExactly("first-marker", "first-marker", "second-marker");

            deleted.via(house).put("never delivered");
            server.firehose().deleteDeliveryStream(request -> request.deliveryStreamName(deleted.name()));
            eventually().untilAsserted(() -> {
                server.advanceClock(Duration.ofMinutes(1));
                assertThat(server.firehose().listDeliveryStreams().deliveryStreamNames())
                        .contains(hose.name())
                        .doesNotContain(deleted.name());
            });
            assertThat(DataFiles.holding(List.of("-marker"), data)).isEmpty();
            assertThat(server.filteredLog()).doesNotContain("-marker");
        }
    }

    @Test
    @DisabledIfSystemProperty(named = "store", matches = "kafka", disabledReason = "Only the embedded store is checked")
    void checkNoticesAMissingOrWrongMasterKeyOfRecordsAndOfSecrets() throws IOException {
        String hose;
        String stream;
        try (Server server = launch().start()) {
            hose = create(server, "marker").arn();
            TestStream encrypted = TestStream.create(server.kinesis(), 1).encrypt("alias/orders");
            encrypted.put("record");
            stream = encrypted.arn();
        }
        Path elsewhere = Files.move(keyring, Repository.newScratchDirectory().resolve("keys.json"));
        Path config = Files.writeString(elsewhere.resolveSibling("millrace.yaml"), "keyring: " + elsewhere);

        Program.Outcome missing = Cli.offline("check", data);
        assertThat(missing.status()).isEqualTo(3);
        assertThat(missing.output()).contains(hose, stream, "is missing");
        assertThat(Cli.offline("check", data, "--config", config).successfulOutput())
                .contains("Data keys unwrapped: 2.");

        Files.writeString(elsewhere, Files.readString(elsewhere).replaceAll("(\"secret\" : \")[^\"]{8}", "$1AAAAAAAA"));
        Program.Outcome wrong = Cli.offline("check", data, "--keyring", elsewhere);
        assertThat(wrong.status()).isEqualTo(3);
        assertThat(wrong.output()).contains(hose, stream, "does not decrypt");
    }

    @Test
    @EnabledIfSystemProperty(named = "store", matches = "kafka", disabledReason = "It needs a broker")
    void aClusterWithoutASharedKeyringRefusesThem() throws IOException {
        try (Server server = launch().without("--keyring").start()) {
            assertThatThrownBy(() -> create(server, "marker")).hasMessageContaining("the same --keyring");
        }
    }

    private Launch launch() throws IOException {
        Path config = Repository.newScratchDirectory().resolve("millrace.yaml");
        return Launch.on(data)
                .inOwnProcess()
                .with(
                        "--config",
                        Files.writeString(config, "endpoints: {'https://collector.test': '" + collector + "'}"))
                .with("--allow-hosts", "none");
    }

    private static TestFirehose create(Server server, String key) {
        return TestFirehose.named(Lakehouse.local(server))
                .create("HttpEndpointDestinationConfiguration: {" + endpoint(key) + ", S3Configuration: {"
                        + TestFirehose.BUCKET + "}}");
    }

    private static String endpoint(String key) {
        return "EndpointConfiguration: {Url: 'https://collector.test', AccessKey: '" + key + "'}";
    }
}
