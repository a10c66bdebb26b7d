package dev.millrace.acceptance.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.assertj.core.api.AbstractStringAssert;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StartTest {
    @TempDir
    private Path data;

    @Test
    void aServerPrintsItsEndpointAndACommandToTryAndIsHealthy() {
        try (Server server = Launch.on(data).inOwnProcess().start()) {
            assertThat(server.output()).contains("aws --endpoint-url " + server.endpoint() + " kinesis ");
            assertThat(server.raw().get("/_millrace/health").status()).isEqualTo(200);
            assertThat(server.filteredLog()).isEmpty();
        }
    }

    @Test
    void theClockMovesOnlyWithTheTestControls() {
        try (Server server = Launch.on(data).without("--test-controls").start()) {
            RawClient.Reply reply = server.raw().post("/_millrace/clock", "{\"advanceSeconds\": 1}");

            assertThat(reply.status()).isEqualTo(403);
            assertThat(reply.document().get("message").asText()).contains("--test-controls");
        }
    }

    @Test
    @Tag("embedded")
    void aSecondServerOnADirectoryIsRefusedAndTheFirstGoesOn() {
        try (Server first = Launch.on(data).start()) {
            TestStream stream = TestStream.create(first.kinesis(), 1);
            stream.put("before");

            assertRefusal(Launch.on(data), 1).contains(data + " is in use by another Millrace server");

            stream.put("after");
            assertThat(stream.readTexts()).containsExactly("before", "after");
        }
    }

    @Test
    @Tag("embedded")
    void aNewerFormatIsRefusedAndLeftAlone() throws IOException {
        Path format = Files.writeString(data.resolve("format"), "millrace-data 999\n");

        assertRefusal(Launch.on(data), 1).contains("has format 999, written by a newer Millrace");
        assertThat(format).hasContent("millrace-data 999");
        assertThat(data.resolve("state")).doesNotExist();
    }

    @Test
    void aPortInUseIsRefused() {
        int port = Server.shared().port();

        assertRefusal(Launch.on(data).with("--port", port), 1).contains("Cannot listen on 127.0.0.1 port " + port);
    }

    @Test
    void anAddressBeyondLoopbackNeedsTheInsecureFlag() {
        // An address kept for documentation: no machine has it, so nothing is exposed even if the check fails.
        assertRefusal(Launch.on(data).with("--host", "192.0.2.1"), 2).contains("add --insecure");
    }

    @Test
    void aMissingCertificateIsRefused() {
        Path absent = data.resolve("absent.pem");

        assertRefusal(Launch.on(data).with("--tls-cert", absent).with("--tls-key", absent), 1)
                .contains(absent + " does not exist");
    }

    @Test
    void aConfigurationFileSetsFlagsAndAnUnknownKeyIsNamed(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("millrace.yaml"), "require-tls: true\n");
        try (Server server = Launch.on(data).with("--config", file).start()) {
            assertThat(server.output()).contains("listening on " + server.tlsEndpoint());
        }

        Files.writeString(file, "require-tls: true\nprot: 1\n");
        assertRefusal(Launch.on(data).with("--config", file), 2).contains("line 2: unknown key 'prot'");
    }

    private static AbstractStringAssert<?> assertRefusal(Launch launch, int status) {
        Program.Outcome outcome = launch.refusal();
        assertThat(outcome.status()).as(outcome::errors).isEqualTo(status);
        return assertThat(Server.withoutUsualWarnings(outcome.errors()))
                .startsWith("millrace: ")
                .hasLineCount(1);
    }
}
