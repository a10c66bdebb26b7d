package dev.millrace.server.demo;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.base.json.Jackson;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/** Calls a server on this machine as any client would, in AWS's JSON protocol. */
public final class Calls {
    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final URI endpoint;

    public Calls(URI endpoint) {
        this.endpoint = endpoint;
    }

    public JsonNode kinesis(String operation, Object request) throws IOException, InterruptedException {
        return aws("Kinesis_20131202." + operation, request);
    }

    JsonNode glue(String operation, Object request) throws IOException, InterruptedException {
        return aws("AWSGlue." + operation, request);
    }

    void flush() throws IOException, InterruptedException {
        JsonNode reply = send(
                HttpRequest.newBuilder(endpoint.resolve("/_millrace/flush")).POST(HttpRequest.BodyPublishers.noBody()));
        if (!reply.path("complete").asBoolean()) {
            throw new IOException("The flush left " + reply.path("remaining"));
        }
    }

    static JsonNode parse(String json) throws IOException {
        return Jackson.mapper().readTree(json);
    }

    public JsonNode aws(String target, Object request) throws IOException, InterruptedException {
        return send(HttpRequest.newBuilder(endpoint)
                .header("X-Amz-Target", target)
                .header("Content-Type", "application/x-amz-json-1.1")
                .POST(HttpRequest.BodyPublishers.ofByteArray(Jackson.mapper().writeValueAsBytes(request))));
    }

    private JsonNode send(HttpRequest.Builder request) throws IOException, InterruptedException {
        HttpResponse<String> reply = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
        if (reply.statusCode() != 200) {
            throw new IOException(reply.body());
        }
        return parse(reply.body());
    }
}
