package dev.millrace.outbound.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutboundClientTest {
    private final OutboundClient outbound =
            new OutboundClient(host -> new InetAddress[] {InetAddress.getLoopbackAddress()});
    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final CountDownLatch over = new CountDownLatch(1);
    private HttpServer server;

    @BeforeEach
    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.start();
    }

    @AfterEach
    void stop() {
        over.countDown();
        outbound.close();
        server.stop(0);
    }

    @Test
    void aRedirectIsHandedBackAndNotFollowed() throws IOException {
        serve(exchange -> {
            exchange.getResponseHeaders().set("Location", "/elsewhere");
            exchange.sendResponseHeaders(307, -1);
        });

        assertThat(outbound.send(call("service.test", Duration.ofMinutes(1))).header("location"))
                .contains("/elsewhere");
        assertThat(requests).containsExactly("/secret");
    }

    @Test
    void anErrorThatQuotesTheCallsCredentialsIsMasked() throws IOException {
        serve(exchange -> {
            exchange.sendResponseHeaders(403, 0);
            exchange.getResponseBody().write("Not für a-bearer-token, nor a/session+token==".getBytes(UTF_8));
        });
        HttpCall call = call("service.test", Duration.ofMinutes(1))
                .withHeaders(
                        Map.of("Authorization", "Bearer a-bearer-token", "x-amz-security-token", "a/session+token=="));

        assertThat(outbound.send(call).text()).isEqualTo("Not für ***, nor ***");
    }

    @Test
    void aReplyWithoutEndIsCutOffAtItsCap() {
        serve(exchange -> {
            exchange.sendResponseHeaders(200, 0);
            while (true) {
                exchange.getResponseBody().write(new byte[1000]);
            }
        });

        assertFails(OutboundException.Kind.REPLY_TOO_LARGE, outbound, call("service.test", Duration.ofMinutes(1)));
    }

    @Test
    void aWatchedConnectionEndsAtItsDeadlineOrOnStopUnlessItIsDone() {
        CompletableFuture<Void> late = new CompletableFuture<>();
        List<String> ended = new CopyOnWriteArrayList<>();
        outbound.watch(() -> late.complete(null), Duration.ofMillis(1));
        outbound.watch(() -> ended.add("open"), Duration.ofMinutes(1));
        outbound.watch(() -> ended.add("done"), Duration.ofMinutes(1)).close();

        assertThat(late).succeedsWithin(Duration.ofMinutes(1));
        outbound.close();
        assertThat(ended).containsExactly("open");
    }

    @Test
    void theDeadlineCoversAReplyThatHasBegun() {
        serve(exchange -> {
            exchange.sendResponseHeaders(200, 2);
            exchange.getResponseBody().write(0);
            exchange.getResponseBody().flush();
            assertThatCode(over::await).doesNotThrowAnyException();
        });

        assertFails(OutboundException.Kind.TIMEOUT, outbound, call("service.test", Duration.ofMillis(500)));
    }

    @Test
    void aDeadlineThatPassesBeforeAnythingIsSentCountsAsNoConnection() throws IOException {
        try (ServerSocket mute = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            URI url = URI.create("https://service.test:" + mute.getLocalPort());
            assertFails(
                    OutboundException.Kind.NO_CONNECTION,
                    outbound,
                    new HttpCall("POST", url, Map.of(), HttpCall.Body.of(new byte[0]), Duration.ofMillis(500), 10));
        }
    }

    /** The resolver knows no name here, so the test's own server stays unreached only if every host goes through it. */
    @ParameterizedTest
    @ValueSource(strings = {"localhost", "127.0.0.1"})
    void everyHostIsPutToTheGuardBeforeAnyConnection(String host) {
        serve(exchange -> exchange.sendResponseHeaders(200, -1));

        try (OutboundClient blind = new OutboundClient(name -> {
            throw new UnknownHostException(name);
        })) {
            assertFails(OutboundException.Kind.NO_CONNECTION, blind, call(host, Duration.ofMinutes(1)));
        }
        assertThat(requests).isEmpty();
    }

    @Test
    void textCannotAddAHeader() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> call("service.test", Duration.ZERO).withHeaders(Map.of("Key", "a\r\nOther: b")))
                .withMessageNotContaining("Other");
    }

    private void serve(HttpHandler handler) {
        server.createContext("/", exchange -> {
            try (exchange) {
                requests.add(exchange.getRequestURI().toString());
                handler.handle(exchange);
            }
        });
    }

    private HttpCall call(String host, Duration timeout) {
        return new HttpCall(
                "POST",
                URI.create("http://" + host + ":" + server.getAddress().getPort() + "/secret"),
                Map.of(),
                HttpCall.Body.of(new byte[0]),
                timeout,
                10_000);
    }

    private static void assertFails(OutboundException.Kind kind, OutboundClient client, HttpCall call) {
        assertThatThrownBy(() -> client.send(call))
                .isInstanceOfSatisfying(
                        OutboundException.class,
                        failure -> assertThat(failure.kind()).isEqualTo(kind))
                .hasMessageNotContaining("secret");
    }
}
