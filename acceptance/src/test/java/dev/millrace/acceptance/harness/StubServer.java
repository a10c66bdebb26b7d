package dev.millrace.acceptance.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.zip.GZIPInputStream;

/** One HTTP server on loopback, on which tests put up stand-ins for services, each under a path of its own. */
public final class StubServer {
    private static final HttpServer SERVER = start();

    private StubServer() {}

    /** Any failure of the script is an answer with status 500. */
    public interface Script {
        Reply answer(Call call) throws Exception;
    }

    @SuppressWarnings("ArrayRecordComponent") // Bodies are neither copied nor compared.
    public record Call(String method, URI uri, Headers headers, byte[] body) {
        public String header(String name) {
            return headers.getFirst(name);
        }

        public String text() {
            return new String(body, UTF_8);
        }

        /** Returns the body after undoing a Content-Encoding of gzip. */
        public byte[] inflated() throws IOException {
            return "gzip".equals(header("Content-Encoding"))
                    ? new GZIPInputStream(new ByteArrayInputStream(body)).readAllBytes()
                    : body;
        }

        public JsonNode document() {
            return Encoding.JSON.read(body);
        }
    }

    public record Reply(int status, String body, Map<String, String> headers) {
        public static Reply of(int status, Object body) {
            return new Reply(status, body.toString(), Map.of("Content-Type", "application/json"));
        }

        public Reply with(String header, String value) {
            Map<String, String> more = new HashMap<>(headers);
            more.put(header, value);
            return new Reply(status, body, more);
        }
    }

    public static String address() {
        return addressOf(SERVER);
    }

    private static String addressOf(HttpServer server) {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    /** Answers every request whose path starts like this, and returns the address of that. */
    public static String serve(String path, Script script) {
        return serve(SERVER, path, script);
    }

    /** As {@link #serve}, on a port of its own, for a client that drops its endpoint's path. */
    public static String serveAtRoot(Script script) {
        return serve(start(), "/", script);
    }

    private static String serve(HttpServer server, String path, Script script) {
        server.createContext(path, exchange -> {
            try (exchange) {
                Reply reply = answer(
                        script,
                        new Call(
                                exchange.getRequestMethod(),
                                exchange.getRequestURI(),
                                exchange.getRequestHeaders(),
                                exchange.getRequestBody().readAllBytes()));
                byte[] body = reply.body().getBytes(UTF_8);
                reply.headers().forEach(exchange.getResponseHeaders()::set);
                exchange.sendResponseHeaders(reply.status(), body.length == 0 ? -1 : body.length);
                exchange.getResponseBody().write(body);
            }
        });
        return addressOf(server) + path;
    }

    private static Reply answer(Script script, Call call) {
        try {
            return script.answer(call);
        } catch (Exception | AssertionError e) {
            return Reply.of(500, "The stand-in refuses: " + e);
        }
    }

    private static HttpServer start() {
        // Otherwise each reply waits for the acknowledgement of its headers.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        try {
            HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
            server.setExecutor(Executors.newCachedThreadPool());
            server.start();
            return server;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
