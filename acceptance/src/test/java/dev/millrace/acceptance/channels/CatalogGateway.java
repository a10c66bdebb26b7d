package dev.millrace.acceptance.channels;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpRequest;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Stands before a real REST catalog, to demand a token as other catalogs do, and to lose or hold back commits. Its token
 * endpoint follows the client credentials grant of Iceberg's REST specification.
 */
final class CatalogGateway implements AutoCloseable {
    static final String TOKEN = "letmein";
    static final String CREDENTIAL = "millrace:secret";

    private final HttpServer http = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final Queue<CommitFault> faults = new ConcurrentLinkedQueue<>();
    private final Server catalog;
    private volatile HttpRequest.Builder heldBack;
    private volatile int refusal;
    private volatile String tokenPath = "/iceberg/v1/oauth/tokens";

    /** What happens to a commit. Its sender is told of a time-out, unless this says otherwise. */
    enum CommitFault {
        REPLY_LOST,
        /** The catalog takes it, and its sender is told that it was refused. */
        MISREPORTED,
        HELD_BACK
    }

    CatalogGateway(Server catalog) throws IOException {
        this.catalog = catalog;
        http.createContext("/", exchange -> {
            try (exchange) {
                serve(exchange);
            }
        });
        http.start();
    }

    String url() {
        return "http://127.0.0.1:" + http.getAddress().getPort() + "/iceberg";
    }

    /** Moves the token endpoint out of the catalog, and returns its new URL. */
    String moveTokens() {
        tokenPath = "/realms/lake/token";
        return url().replace("/iceberg", tokenPath);
    }

    /** Each strikes the next commit that none has struck. */
    void plan(CommitFault fault) {
        faults.add(fault);
    }

    /** Answers every call about a namespace or a table with this status, or none for 0. */
    void refuseWith(int status) {
        refusal = status;
    }

    /** Lets the commit that was held back reach the catalog, and returns the catalog's status. */
    int release() {
        return catalog.raw().send(heldBack).status();
    }

    @Override
    public void close() {
        http.stop(0);
    }

    private void serve(HttpExchange exchange) throws IOException {
        byte[] body = exchange.getRequestBody().readAllBytes();
        String path = exchange.getRequestURI().toString();
        if (path.equals(tokenPath)) {
            boolean known = Set.of(new String(body, UTF_8).split("&", -1))
                    .containsAll(Set.of("client_id=millrace", "client_secret=secret", "scope=tables"));
            reply(
                    exchange,
                    known ? 200 : 401,
                    known
                            ? "{\"access_token\": \"" + TOKEN + "\", \"token_type\": \"bearer\"}"
                            : "{\"error\": \"invalid_client\"}");
            return;
        }
        if (!("Bearer " + TOKEN).equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
            reply(
                    exchange,
                    401,
                    "{\"error\": {\"message\": \"No such token\", \"type\": \"NotAuthorizedException\", \"code\": 401}}");
            return;
        }
        int status = refusal;
        if (status != 0 && path.contains("/namespaces")) {
            reply(
                    exchange,
                    status,
                    exchange.getRequestMethod().equals("HEAD")
                            ? ""
                            : "{\"error\": {\"message\": \"Refused\", \"type\": \"Refused\", \"code\": " + status
                                    + "}}");
            return;
        }
        HttpRequest.Builder request = HttpRequest.newBuilder(catalog.endpoint().resolve(path))
                .header("Content-Type", "application/json")
                .method(exchange.getRequestMethod(), HttpRequest.BodyPublishers.ofByteArray(body));
        CommitFault fault = new String(body, UTF_8).contains("add-snapshot") ? faults.poll() : null;
        if (fault == CommitFault.HELD_BACK) {
            heldBack = request;
        }
        RawClient.Reply answer =
                fault == CommitFault.HELD_BACK ? null : catalog.raw().send(request);
        if (fault == null) {
            reply(exchange, answer.status(), new String(answer.http().body(), UTF_8));
        } else if (fault == CommitFault.MISREPORTED) {
            reply(exchange, 400, "{\"error\": {\"message\": \"Timed out\", \"type\": \"BadRequest\", \"code\": 400}}");
        } else {
            reply(exchange, 504, "{\"error\": {\"message\": \"Timed out\", \"type\": \"Timeout\", \"code\": 504}}");
        }
    }

    private static void reply(HttpExchange exchange, int status, String json) throws IOException {
        byte[] body = json.getBytes(UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
        exchange.getResponseBody().write(body);
    }
}
