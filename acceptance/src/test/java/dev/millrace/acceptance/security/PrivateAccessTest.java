package dev.millrace.acceptance.security;

import static dev.millrace.acceptance.harness.Await.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Users;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Who can reach the port at all. */
class PrivateAccessTest {
    private static final String HEALTH = "GET /_millrace/health HTTP/1.1\r\nHost: localhost\r\n\r\n";

    @TempDir
    Path data;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        localhost:4567    | Accept: */*                   | 200
        [::1]:4567        | Accept: */*                   | 200
        localhost:4567    | Origin: http://localhost:4567 | 200
        localhost:4567    | Origin: http://localhost:3000 | 403
        localhost:4567    | Origin: https://evil.example  | 403
        localhost:4567    | Origin: null                  | 403
        localhost:4567    | Sec-Fetch-Site: cross-site    | 403
        evil.example:4567 | Origin: http://evil.example:4567 | 403
        localhost.evil.example | Accept: */*              | 403
        """)
    void withoutCredentialsNoPageOfAnotherSiteDrivesTheServer(String host, String header, int status)
            throws IOException {
        assertThat(flush(Server.shared(), host, header)).startsWith("HTTP/1.1 " + status);
    }

    @Test
    void aContainersNameCanBeAllowed() throws IOException {
        try (Server server =
                Launch.on(data).with("--host-names", "Millrace, kinesis").start()) {
            assertThat(flush(server, "MILLRACE:4567", "Accept: */*")).contains("200");
            assertThat(flush(server, "other:4567", "Accept: */*")).contains("403");
        }
    }

    @Test
    void aConnectionFromOutsideTheAllowedNetworksIsClosedAndNoted() throws IOException {
        try (Server server = new Users()
                        .launch(data)
                        .with("--allow-networks", "192.0.2.0/24, 2001:db8::/32")
                        .start();
                Socket socket = connect(server)) {
            assertThat(statusOf(socket, HEALTH)).isNull();
            eventually()
                    .until(() -> Files.readString(data.resolve("audit.log")).contains("not from an allowed network"));
        }
    }

    @Test
    void aConnectionOverTheLimitIsClosedUntilAnotherEnds() throws IOException {
        try (Server server = Launch.on(data)
                .with("--allow-networks", "127.0.0.1")
                .with("--max-connections", 1)
                .start()) {
            try (Socket first = connect(server)) {
                assertThat(statusOf(first, HEALTH)).contains("200");
                try (Socket second = connect(server)) {
                    assertThat(statusOf(second, HEALTH)).isNull();
                }
            }

            eventually()
                    .untilAsserted(() -> assertThat(flush(server, "localhost", "Accept: */*"))
                            .contains("200"));
        }
    }

    private static String flush(Server server, String host, String header) throws IOException {
        try (Socket socket = connect(server)) {
            return statusOf(
                    socket,
                    "POST /_millrace/flush HTTP/1.1\r\nHost: " + host + "\r\n" + header
                            + "\r\nContent-Length: 0\r\n\r\n");
        }
    }

    private static Socket connect(Server server) throws IOException {
        return new Socket(InetAddress.getLoopbackAddress(), server.port());
    }

    /** Returns null if the server has closed the connection. */
    private static String statusOf(Socket socket, String request) throws IOException {
        try {
            socket.getOutputStream().write(request.getBytes(UTF_8));
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        } catch (SocketException reset) {
            return null;
        }
    }
}
