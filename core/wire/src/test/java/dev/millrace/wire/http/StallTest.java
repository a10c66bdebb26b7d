package dev.millrace.wire.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.EOFException;
import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Each test only waits for a time-out of its own server, so they run side by side. */
@Execution(ExecutionMode.CONCURRENT)
class StallTest {
    private static final Duration TRICKLE = Duration.ofMillis(10);

    @AutoClose
    private final TestServer server = TestServer.withShortTimeOuts();

    /** In a cold JVM, loading the codecs can take a healthy client longer than the short time-outs allow. */
    @BeforeAll
    static void loadClasses() throws IOException {
        try (TestServer relaxed = TestServer.withoutTimeOuts()) {
            for (Version version : Version.values()) {
                relaxed.connect(version).post("/echo", "x".repeat(2 * TestServer.MEMORY_BYTES));
            }
        }
    }

    @Test
    void aConnectionThatSendsNothingIsClosed() throws IOException {
        assertThat(server.connect(Version.HTTP_1).isClosedByServer()).isTrue();
    }

    @Test
    void aConnectionThatWaitsInVainForTlsIsClosed() throws IOException {
        Connection client = server.connect(Version.HTTP_1);

        client.sendBytes(HexFormat.of().parseHex("1603010200"));

        assertThat(client.isClosedByServer()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void anIdleConnectionIsClosed(Version version) throws IOException {
        Connection client = server.connect(version);

        client.send("POST", "/echo", "");

        assertThat(client.isClosedByServer()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"HTTP_1, 2", "HTTP_1, 30", "HTTP_2, 10", "HTTP_2, 30", "HTTP_2, 65"})
    void aPartialHeadIsClosed(Version version, int bytes) throws IOException {
        Connection client = server.connect(version);

        client.sendBytes(Arrays.copyOf(client.head("POST", "/echo", Map.of()), bytes));

        assertThat(client.isClosedByServer()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void aTrickledHeadIsClosed(Version version) throws IOException {
        Connection client = server.connect(version);
        byte[] head = client.head("POST", "/echo", Map.of("padding", "~".repeat(7000)));
        client.sendBytes(Arrays.copyOf(head, 100));
        AtomicInteger sent = new AtomicInteger(100);

        trickleUntilClosed(() -> client.sendBytes(new byte[] {head[sent.getAndIncrement()]}));

        assertThat(sent).hasValueLessThan(head.length);
    }

    @ParameterizedTest
    @EnumSource
    void aPartialBodyIsRefusedAndThenClosed(Version version) throws IOException {
        Connection client = server.connect(version);

        client.sendHead("/echo", 10);
        client.sendBody("half");

        assertThat(client.readReply().summary()).isEqualTo("408 RequestTimeoutException");
        assertThat(client.isClosedByServer()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void aPartialBodyOfUnknownLengthIsRefused(Version version) throws IOException {
        Connection client = server.connect(version);

        client.sendBytes(client.head("POST", "/echo", Map.of()));
        client.sendBody("half");

        assertThat(client.readReply().summary()).isEqualTo("408 RequestTimeoutException");
    }

    @ParameterizedTest
    @EnumSource
    void aTrickledBodyIsRefused(Version version) throws IOException {
        Connection client = server.connect(version);
        client.sendHead("/echo", 60_000);
        CompletableFuture<Connection.Reply> reply = Connection.inBackground(client::readReply);

        TestServer.eventually().pollInterval(TRICKLE).ignoreExceptions().until(() -> {
            if (!reply.isDone()) {
                client.sendBody("x");
            }
            return reply.isDone();
        });

        assertThat(reply.join().summary()).isEqualTo("408 RequestTimeoutException");
    }

    @ParameterizedTest
    @EnumSource
    void anUnreadReplyIsDroppedAndItsMemoryFreed(Version version) throws IOException {
        Connection client = server.connect(version);

        client.send("POST", "/large", "");
        server.awaitCalls(1);

        awaitAnswer(version, "/memory", "", "ample");
        assertThatThrownBy(client::readReply).isInstanceOfAny(EOFException.class, SocketException.class);
    }

    @Test
    void pingsDoNotKeepAnUnreadReply() throws IOException {
        Http2Connection client = (Http2Connection) server.connect(Version.HTTP_2);
        client.send("POST", "/large", "");
        server.awaitCalls(1);

        trickleUntilClosed(client::ping);

        awaitAnswer(Version.HTTP_2, "/memory", "", "ample");
    }

    @Test
    void aReplyThatGetsNoWindowIsReset() throws IOException {
        Http2Connection client = (Http2Connection) server.connect(Version.HTTP_2);
        client.closeWindow();

        assertThatThrownBy(() -> client.post("/echo", "small")).hasMessage("The server reset the stream");
    }

    @ParameterizedTest
    @EnumSource
    void stalledUploadsGiveUpTheMemoryThatOthersNeed(Version version) throws IOException {
        String large = "x".repeat(2 * TestServer.MEMORY_BYTES);
        List<CompletableFuture<Connection.Reply>> stalled = new ArrayList<>();
        for (int index = 0; index < 4; index++) {
            Connection client = server.connect(version);
            stalled.add(Connection.inBackground(() -> {
                client.sendHead("/echo", large.length() + 1);
                client.sendBody(large);
                return client.readReply();
            }));
        }

        awaitAnswer(version, "/echo", large, large);

        assertThat(stalled).map(reply -> reply.join().status()).containsOnly(408);
    }

    @ParameterizedTest
    @EnumSource
    void waitingForTheHandlerIsNoStall(Version version) throws IOException {
        Connection waiting = server.connect(version);
        waiting.send("POST", "/held", "patient");
        server.awaitCalls(1);

        assertThat(server.connect(version).isClosedByServer())
                .as("a later, silent connection")
                .isTrue();
        server.handler.release.complete(null);

        assertThat(waiting.readReply().summary()).isEqualTo("200 patient");
    }

    private static void trickleUntilClosed(ThrowingCallable sendAByte) {
        TestServer.eventually().pollInterval(TRICKLE).until(() -> catchThrowable(sendAByte) instanceof SocketException);
    }

    /** It tries again, because on a busy machine time-outs this short can catch a healthy client too. */
    private void awaitAnswer(Version version, String path, String body, String answer) {
        TestServer.eventually().ignoreExceptions().until(() -> {
            try (Connection client = server.connect(version)) {
                return client.post(path, body).body().equals(answer);
            }
        });
    }
}
