package dev.millrace.acceptance.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Await;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class StalledClientsTest {
    private static final List<String> OPENINGS = List.of(
            "",
            "PO",
            "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Le",
            "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 16000000\r\n\r\n{",
            "POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nffff\r\n{",
            "PRI * HTTP/2.0\r\n",
            "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
            "\026\003\001\002\000half of a TLS greeting",
            "not HTTP at all\r\n\r\n");

    private final Server server = Server.shared();
    private final List<Socket> stalled = new ArrayList<>();

    @AfterEach
    void hangUp() throws IOException {
        for (Socket socket : stalled) {
            socket.close();
        }
    }

    @BeforeEach
    void stall() throws IOException {
        for (int index = 0; index < 30 * OPENINGS.size(); index++) {
            Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port());
            stalled.add(socket);
            socket.setSoTimeout((int) Await.TIMEOUT.toMillis());
            socket.getOutputStream().write(OPENINGS.get(index % OPENINGS.size()).getBytes(US_ASCII));
        }
    }

    @Test
    void hundredsOfStalledConnectionsDisturbNoOne() {
        TestStream stream = TestStream.create(server.kinesisWithoutRetries(), 1);
        stream.put("x".repeat(1 << 20));

        assertThat(stream.readAll()).hasSize(1);
    }

    /** It waits for the real time-outs. {@code StallTest} shows each kind of stall with short ones. */
    @Tag("slow")
    @Test
    void allOfThemAreClosed() throws IOException {
        for (Socket socket : stalled) {
            assertThat(new String(socket.getInputStream().readAllBytes(), US_ASCII))
                    .doesNotContain("200 OK");
        }
    }
}
