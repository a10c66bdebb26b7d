package dev.millrace.wire.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.wire.http.Connection.Reply;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Bodies that their handler reads piece by piece. */
class RequestStreamTest {
    private static final String MEBIBYTE = "x".repeat(1 << 20);

    @ParameterizedTest
    @EnumSource
    void aBodyOfAnySizeIsReadOnlyAsFastAsItIsConsumed(Version version) throws Exception {
        int mebibytes = 48;
        try (TestServer server = TestServer.withoutTimeOuts()) {
            Connection client = server.connect(version);
            AtomicInteger sent = new AtomicInteger();
            CompletableFuture<Reply> reply = Connection.inBackground(() -> {
                client.sendHead("/count", mebibytes << 20);
                while (sent.get() < mebibytes) {
                    client.sendBody(MEBIBYTE);
                    sent.incrementAndGet();
                }
                client.endBody();
                return client.readReply();
            });
            TestServer.eventually().until(() -> server.handler.counted.get() > 0);

            // Another client gets as much through while the first piece is held.
            for (int call = 0; call < mebibytes; call++) {
                assertThat(server.connect(version).post("/echo", MEBIBYTE).status())
                        .isEqualTo(200);
            }
            assertThat(sent).hasValueLessThan(mebibytes);
            server.handler.release.complete(null);

            assertThat(reply.get().summary()).isEqualTo("200 " + (mebibytes << 20));
        }
    }

    @Test
    void theConnectionServesTheNextRequest() throws IOException {
        try (TestServer server = TestServer.withoutTimeOuts()) {
            server.handler.release.complete(null);
            Connection client = server.connect(Version.HTTP_1);

            client.send("POST", "/count", "abc");
            client.send("POST", "/echo", "next");

            assertThat(client.readReply().summary()).isEqualTo("200 3");
            assertThat(client.readReply().summary()).isEqualTo("200 next");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "HTTP_1, /count, 100",
        "HTTP_2, /count, 100",
        "HTTP_1, /count-refused, 403",
        "HTTP_2, /count-refused, 403"
    })
    void aClientIsInvitedToSendOnlyOnceTheHandlerReads(Version version, String path, int status) throws IOException {
        try (TestServer server = TestServer.withoutTimeOuts()) {
            Connection client = server.connect(version);

            client.sendBytes(client.head("PUT", path, Map.of("content-length", "9", "expect", "100-continue")));

            assertThat(client.readReply().status()).isEqualTo(status);
        }
    }

    @ParameterizedTest
    @EnumSource
    void theHandlerHearsOfABodyThatStalls(Version version) throws IOException {
        try (TestServer server = TestServer.withShortTimeOuts()) {
            Connection client = server.connect(version);

            client.sendHead("/count", 9);

            assertThat(client.readReply().summary()).isEqualTo("408 RequestTimeoutException");
        }
    }

    @ParameterizedTest
    @EnumSource
    void theHandlerHearsOfABodyThatIsCutOff(Version version) throws IOException {
        try (TestServer server = TestServer.withoutTimeOuts()) {
            Connection client = server.connect(version);
            client.sendBytes(client.head("PUT", "/count", Map.of()));
            client.sendBody("half");
            server.awaitCalls(1);

            client.close();

            assertThat(server.handler.streamFailure)
                    .succeedsWithin(TestServer.TIMEOUT)
                    .isEqualTo("IncompleteBody");
        }
    }
}
