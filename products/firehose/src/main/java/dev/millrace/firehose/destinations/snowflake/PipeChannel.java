package dev.millrace.firehose.destinations.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.base.DestinationException;
import dev.millrace.firehose.destinations.Destination;
import dev.millrace.firehose.destinations.RequestDestination;
import dev.millrace.outbound.endpoints.Endpoint;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.http.HttpCall;
import dev.millrace.outbound.http.HttpReply;
import dev.millrace.outbound.http.OutboundClient;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * An open channel of a table's default pipe. Reopening a channel discards uncommitted rows and fences the previous
 * writer, so the offset token that it then reports is final.
 */
final class PipeChannel {
    static final String DOMAIN = ".snowflakecomputing.com";

    private static final String JSON = "application/json";
    private static final String FORM = "application/x-www-form-urlencoded";
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final int MAX_REPLY_BYTES = 1 << 20;
    private static final Set<Integer> RETRYABLE_STATUSES = Set.of(408, 409, 429);

    private final OutboundClient client;
    private final String name;
    private final String pipe;
    private final Endpoint ingest;
    private final String token;

    private String continuation;
    private JsonNode status;

    /** Signs in, and opens the channel. */
    PipeChannel(OutboundClient client, Endpoints endpoints, SnowflakeSettings settings, String jwt, String name)
            throws IOException {
        this.client = client;
        this.name = name;
        this.pipe = "databases/" + escaped(settings.database()) + "/schemas/" + escaped(settings.schema()) + "/pipes/"
                + escaped(settings.table() + "-STREAMING");
        Endpoint account = Destination.lookUp(() -> accountOf(settings, endpoints));
        Map<String, String> signedIn =
                Map.of("Authorization", "Bearer " + jwt, "X-Snowflake-Authorization-Token-Type", "KEYPAIR_JWT");
        HttpReply named = call("GET", account.resolve("/v2/streaming/hostname"), signedIn, JSON, "");
        String host = textOf(opening(named), "hostname").replace('_', '-');
        if (!host.matches("[A-Za-z0-9.-]+") || !host.endsWith(DOMAIN)) {
            throw new DestinationException("Snowflake named an ingest host outside " + DOMAIN);
        }
        String scope = settings.snowflakeRoleConfiguration().enabled()
                ? "session:role:" + settings.snowflakeRoleConfiguration().snowflakeRole() + " " + host
                : host;
        String grant =
                "grant_type=" + escaped("urn:ietf:params:oauth:grant-type:jwt-bearer") + "&scope=" + escaped(scope);
        this.token = textOf(opening(call("POST", account.resolve("/oauth/token"), signedIn, FORM, grant)), "token");
        if (!HttpCall.isHeaderValue(token)) {
            throw new DestinationException("Snowflake gave no usable token");
        }
        this.ingest = Destination.lookUp(() -> endpoints.ofUrlWithoutLogin("https://" + host));
        URI channel = ingest.resolve("/v2/streaming/" + pipe + "/channels/" + name);
        JsonNode opened = opening(call("PUT", channel, bearer(), JSON, "{}")).json();
        this.continuation = opened.path("next_continuation_token").asText();
        this.status = opened.path("channel_status");
    }

    static Endpoint accountOf(SnowflakeSettings settings, Endpoints endpoints) {
        return endpoints.ofUrlWithoutLogin("https://" + settings.host());
    }

    /** Returns the last token that was committed when the status was last fetched. */
    OffsetToken committed() {
        return OffsetToken.parse(status.path("last_committed_offset_token").asText(""));
    }

    String lastError() {
        return status.path("last_error_message").asText("");
    }

    /** Returns how many rows the channel has ever rejected. The open reply and the status reply name this differently. */
    long rowErrors() {
        return status.path("rows_errors").asLong(status.path("rows_error_count").asLong());
    }

    void append(HttpCall.Body gzippedRows, OffsetToken offset) throws IOException {
        Map<String, String> headers = new HashMap<>(bearer());
        headers.putAll(Map.of("Content-Type", "application/x-ndjson", "Content-Encoding", "gzip"));
        URI url = ingest.resolve("/v2/streaming/data/" + pipe + "/channels/" + name + "/rows?continuationToken="
                + escaped(continuation) + "&offsetToken=" + escaped(offset.text()));
        HttpReply reply =
                successful(client.send(new HttpCall("POST", url, headers, gzippedRows, TIMEOUT, MAX_REPLY_BYTES)));
        continuation = reply.json().path("next_continuation_token").asText();
    }

    void fetchStatus() throws IOException {
        URI url = ingest.resolve("/v2/streaming/" + pipe + ":bulk-channel-status");
        HttpReply reply = call("POST", url, bearer(), JSON, "{\"channel_names\":[\"" + name + "\"]}");
        status = successful(reply).json().path("channel_statuses").path(name);
    }

    private Map<String, String> bearer() {
        return Map.of("Authorization", "Bearer " + token);
    }

    private HttpReply call(String method, URI url, Map<String, String> authorization, String type, String body)
            throws IOException {
        Map<String, String> headers = new HashMap<>(authorization);
        headers.put("Content-Type", type);
        return client.send(
                new HttpCall(method, url, headers, HttpCall.Body.of(body.getBytes(UTF_8)), TIMEOUT, MAX_REPLY_BYTES));
    }

    private static HttpReply opening(HttpReply reply) throws IOException {
        if (reply.status() / 100 == 4 && !RETRYABLE_STATUSES.contains(reply.status())) {
            throw new RequestDestination.Undelivered("Snowflake.ChannelOpenFailure", reply.reason("Snowflake"));
        }
        return successful(reply);
    }

    private static HttpReply successful(HttpReply reply) throws IOException {
        if (!reply.isSuccess()) {
            throw new DestinationException(reply.reason("Snowflake"));
        }
        return reply;
    }

    /** Snowflake's reference shows these replies as JSON, and its tutorial as plain text, so both are accepted. */
    private static String textOf(HttpReply reply, String member) {
        return reply.json().path(member).asText(reply.text().strip());
    }

    /** Escapes dots too, since "." and ".." would change the path. */
    private static String escaped(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20").replace(".", "%2E");
    }
}
