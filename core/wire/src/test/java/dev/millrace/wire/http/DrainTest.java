package dev.millrace.wire.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ConnectException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(Version.class)
class DrainTest {
    @AutoClose
    private final TestServer server = TestServer.withoutTimeOuts();

    private final Version version;
    private final Connection client;

    DrainTest(Version version) throws IOException {
        this.version = version;
        client = server.connect(version);
    }

    @Test
    void aCallUnderWayIsAnsweredWhileNewConnectionsAreRefused() throws IOException {
        client.send("POST", "/held", "last");
        server.awaitCalls(1);

        CompletableFuture<Void> stopped = beginDrain();

        // The JDK frees a listening socket only at its selector's next turn.
        await().untilAsserted(
                        () -> assertThatThrownBy(() -> server.connect(version)).isInstanceOf(ConnectException.class));
        assertThat(stopped).isNotDone();
        server.handler.release.complete(null);
        assertThat(client.readReply().summary()).isEqualTo("200 last");
        assertThat(client.isClosedByServer()).isTrue();
        assertThat(stopped).succeedsWithin(TestServer.TIMEOUT);
    }

    @Test
    void anUploadUnderWayMayFinish() throws IOException {
        client.sendBytes(client.head("POST", "/echo", Map.of("expect", "100-continue")));
        client.readReply();

        CompletableFuture<Void> stopped = beginDrain();
        client.sendBody("late");
        client.endBody();

        assertThat(client.readReply().summary()).isEqualTo("200 late");
        assertThat(stopped).succeedsWithin(TestServer.TIMEOUT);
    }

    @Test
    void aReplyUnderWayIsSentInFull() throws IOException {
        client.send("POST", "/large", "");
        server.awaitCalls(1);

        CompletableFuture<Void> stopped = beginDrain();

        assertThat(client.readReply().body().length()).isEqualTo(TinyHandler.LARGE_BYTES);
        assertThat(stopped).succeedsWithin(TestServer.TIMEOUT);
    }

    @Test
    void aStreamedReplyIsEndedNormally() throws IOException {
        client.send("POST", "/stream", "");
        server.handler.opened.join();

        CompletableFuture<Void> stopped = beginDrain();

        assertThat(client.readReply().status()).isEqualTo(200);
        assertThat(stopped).succeedsWithin(TestServer.TIMEOUT);
    }

    @Test
    void aCallThatIsNeverAnsweredDoesNotHoldUpTheStopForEver() throws IOException {
        try (TestServer impatient = TestServer.withShortTimeOuts()) {
            Connection waiting = impatient.connect(version);
            waiting.send("POST", "/never", "");
            impatient.awaitCalls(1);

            assertThat(impatient.stop()).succeedsWithin(TestServer.TIMEOUT);
            assertThat(waiting.isClosedByServer()).isTrue();
        }
    }

    /** Returns once the drain has begun, which shows in the end of an idle connection. */
    private CompletableFuture<Void> beginDrain() throws IOException {
        Connection idle = server.connect(version);
        idle.post("/echo", "");
        CompletableFuture<Void> stopped = server.stop();
        assertThat(idle.isClosedByServer()).isTrue();
        return stopped;
    }
}
