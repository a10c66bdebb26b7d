package dev.millrace.outbound.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.millrace.base.Reason;
import dev.millrace.base.json.Jackson;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The response to an {@link HttpCall}. Header names are in lower case. */
@SuppressWarnings("ArrayRecordComponent") // Bodies are neither copied nor compared.
public record HttpReply(int status, Map<String, List<String>> headers, byte[] body) {
    private static final int EXCERPT_BYTES = 1000;

    public Optional<String> header(String name) {
        return headers.getOrDefault(name, List.of()).stream().findFirst();
    }

    public boolean isSuccess() {
        return status / 100 == 2;
    }

    public String text() {
        return new String(body, UTF_8);
    }

    /** Returns a missing node if the body is not JSON. */
    public JsonNode json() {
        try {
            return Jackson.mapper().readTree(body);
        } catch (IOException notJson) {
            return MissingNode.getInstance();
        }
    }

    /** Describes an error response. The body is kept out of logs, since it may quote the request. */
    public Reason reason(String server) {
        return Reason.of(server + " answered with status " + status).quoting(excerpt());
    }

    /** Returns the start of the body, for a message. */
    public String excerpt() {
        return new String(body, 0, Math.min(body.length, EXCERPT_BYTES), UTF_8).strip();
    }

    /** As {@link #excerpt}, for a server that may quote the secret that it was sent. */
    public String excerptWithout(String secret) {
        return secret.isEmpty()
                ? excerpt()
                : new HttpReply(status, headers, text().replace(secret, "***").getBytes(UTF_8)).excerpt();
    }
}
