package dev.millrace.acceptance.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each gives one line that names the cause. */
@Tag("embedded")
class MistakesTest {
    @ParameterizedTest
    @ValueSource(strings = {"put", "tail", "status"})
    void aMissingStream(String command) {
        assertThat(Cli.of(Server.shared())
                        .run(command, "absent", "--region", "eu-west-3")
                        .refusal(1))
                .contains("Stream absent", "not found", "eu-west-3");
    }

    @Test
    void anEndpointWhereNothingListens() throws IOException {
        int port;
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = taken.getLocalPort();
        }

        assertThat(Cli.at(URI.create("http://127.0.0.1:" + port))
                        .run("tail", "orders")
                        .refusal(1))
                .contains("127.0.0.1:" + port, "refused");
    }

    @ParameterizedTest
    @CsvSource({"status, 404, <html>Not here</html>", "tail, 200, <html>Welcome</html>", "put, 200, ''"})
    void anEndpointOfAnotherKind(String command, int status, String page) {
        String address = StubServer.serve("/" + UUID.randomUUID(), call -> StubServer.Reply.of(status, page));

        assertThat(Cli.at(URI.create(address)).run(command, "orders").refusal(1))
                .contains(address, "Kinesis");
    }

    @Test
    void aProfileThatDoesNotExist() {
        Cli cli = new Cli(Server.shared().endpoint(), Map.of("AWS_PROFILE", "typo", "AWS_ACCESS_KEY_ID", ""));

        assertThat(cli.run("status").refusal(2)).contains("there is no profile 'typo'");
    }

    @Test
    void anEndpointThatIsNoUrl() {
        assertThat(Cli.of(Server.shared())
                        .run("status", "--endpoint", "localhost:4567")
                        .refusal(2))
                .contains("--endpoint must be a URL such as");
    }

    @Test
    void aDirectoryThatIsNotOursOrIsInUse(@TempDir Path empty) {
        assertThat(Cli.offline("check", empty).refusal(1)).contains("is not the data directory");
        assertThat(empty).isEmptyDirectory();
        assertThat(Cli.offline("check", empty, "--data", empty).refusal(2)).contains("not both");
        assertThat(Cli.offline("check", "--data", Server.shared().data()).refusal(1))
                .contains("in use");
    }
}
