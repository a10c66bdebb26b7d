package dev.millrace.bench.delivery;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.rig.Server;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;

/** The calls around a measurement of a delivery. */
final class Calls {
    static final String ACCOUNT = "000000000000";

    private static final ObjectMapper JSON = new ObjectMapper();

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final Server server;

    Calls(Server server) {
        this.server = server;
    }

    /** Writes while a file stands in the destination's place, and then returns the seconds that delivering takes. */
    double secondsToDrain(Path destination, Runnable writing) throws IOException {
        Files.createDirectories(destination.getParent());
        Files.createFile(destination);
        writing.run();
        // Waits out an attempt that is under way, so that none of its work counts.
        flush();
        Files.delete(destination);
        return secondsToFlush();
    }

    double secondsToFlush() {
        long startNanos = System.nanoTime();
        JsonNode reply = flush();
        if (!reply.path("complete").asBoolean()) {
            throw new BenchFailure("the flush left " + reply.path("remaining"));
        }
        return (System.nanoTime() - startNanos) / 1e9;
    }

    JsonNode flush() {
        return send(
                request("/_millrace/flush").POST(HttpRequest.BodyPublishers.ofString("{\"timeoutSeconds\": 1800}")));
    }

    JsonNode call(String target, String body) {
        return send(request("/")
                .header("X-Amz-Target", target)
                .header("Content-Type", "application/x-amz-json-1.1")
                .POST(HttpRequest.BodyPublishers.ofString(body)));
    }

    JsonNode rest(String method, String path, String body) {
        return send(request(path).method(method, HttpRequest.BodyPublishers.ofString(body)));
    }

    JsonNode get(String path) {
        return send(request(path));
    }

    static void requireAll(long written, long delivered, String unit) {
        if (written != delivered) {
            throw new BenchFailure("wrote %d %s, but %d were delivered".formatted(written, unit, delivered));
        }
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(server.endpoint().uri().resolve(path));
    }

    private JsonNode send(HttpRequest.Builder request) {
        HttpResponse<String> reply = http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
        try {
            if (reply.statusCode() / 100 != 2) {
                throw new IOException(reply.body());
            }
            return JSON.readTree(reply.body());
        } catch (IOException e) {
            throw new BenchFailure("a call to Millrace failed", e);
        }
    }
}
