package dev.millrace.wire.http;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class Http1Test {
    @AutoClose
    private final TestServer server = TestServer.withoutTimeOuts();

    private Connection client;

    @BeforeEach
    void connect() throws IOException {
        client = server.connect(Version.HTTP_1);
    }

    @Test
    void pipelinedRequestsAreAnsweredInOrderEvenBehindASlowOne() throws IOException {
        client.send("POST", "/held", "0");
        for (int index = 1; index < 100; index++) {
            client.send("POST", "/echo", String.valueOf(index));
        }
        server.awaitCalls(1);

        server.handler.release.complete(null);

        for (int index = 0; index < 100; index++) {
            assertThat(client.readReply().summary()).isEqualTo("200 " + index);
        }
    }

    @Test
    void anInterimReplyIsNotTakenForTheAnswerToAPipelinedRequest() throws IOException {
        client.sendBytes(client.head("POST", "/held", Map.of("content-length", "2", "expect", "100-continue")));
        client.sendBody("ok");
        client.send("HEAD", "/memory", "");
        client.send("POST", "/echo", "last");
        server.awaitCalls(1);

        server.handler.release.complete(null);

        for (String summary : List.of("100 ", "200 ok", "200 ", "200 last")) {
            assertThat(client.readReply().summary()).isEqualTo(summary);
        }
    }

    @Test
    void connectionCloseIsHonoured() throws IOException {
        client.sendBytes(client.head("GET", "/echo", Map.of("content-length", "0", "connection", "close")));

        assertThat(client.readReply().headers()).containsEntry("connection", "close");
        assertThat(client.isClosedByServer()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "nonsense\r\n\r\n",
                "POST /echo HTTP/1.1\r\ncontent-length: -1\r\n\r\n",
                "POST /echo HTTP/1.1\r\ncontent-length: 1\r\ncontent-length: 2\r\n\r\nab",
                "POST /echo HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\nzz\r\n"
            })
    void malformedHttpIsRefusedAndNeverHandled(String request) throws IOException {
        client.sendBytes(request.getBytes(US_ASCII));

        assertThat(client.readReply().summary()).isEqualTo("400 MalformedHttpRequestException");
        assertThat(server.handler.calls).hasValue(0);
    }

    @Test
    void anOversizedHeadIsRefused() throws IOException {
        client.sendBytes(client.head("POST", "/echo", Map.of("padding", "x".repeat(40_000))));

        assertThat(client.readReply().summary()).isEqualTo("400 MalformedHttpRequestException");
    }
}
