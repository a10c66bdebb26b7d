package dev.millrace.firehose.destinations.http;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectWriter;
import dev.millrace.base.Digests;
import dev.millrace.base.Reason;
import dev.millrace.base.json.Jackson;
import dev.millrace.delivery.sinks.Request;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.RecordError;
import dev.millrace.firehose.destinations.AddressLookup;
import dev.millrace.firehose.destinations.Credentials;
import dev.millrace.firehose.destinations.PinnedBatch;
import dev.millrace.firehose.destinations.Replies;
import dev.millrace.firehose.destinations.RequestDestination;
import dev.millrace.firehose.destinations.ScratchBody;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.endpoints.Secrets;
import dev.millrace.outbound.http.HttpCall;
import dev.millrace.outbound.http.HttpReply;
import dev.millrace.outbound.http.OutboundClient;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.time.Duration;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.firehose.model.ContentEncoding;
import software.amazon.awssdk.services.firehose.model.HttpEndpointRequestConfiguration;

/** Speaks version 1.0 of Firehose's protocol for HTTP endpoints. */
final class HttpDestination implements RequestDestination {
    private static final Duration TIMEOUT = Duration.ofMinutes(3);
    private static final int MAX_REPLY_BYTES = 1 << 20;
    private static final int MAX_RECORD_BYTES = 1 << 20;
    private static final int TOO_LARGE = 413;

    private static final ObjectWriter HEADER_JSON = Jackson.mapper().writer().with(JsonWriteFeature.ESCAPE_NON_ASCII);

    private final DeliveryStream stream;
    private final HttpSettings settings;
    private final OutboundClient client;
    private final Endpoints endpoints;
    private final InstantSource clock;
    private final Credentials credentials;
    private final HttpEndpointRequestConfiguration requests;

    HttpDestination(
            DeliveryStream stream, OutboundClient client, Endpoints endpoints, Secrets secrets, InstantSource clock) {
        this.stream = stream;
        this.settings = stream.destination().settings().as(HttpSettings.class);
        this.client = client;
        this.endpoints = endpoints;
        this.clock = clock;
        this.credentials = new Credentials(stream.destination(), secrets);
        this.requests = settings.requestConfiguration();
    }

    @Override
    public void verify() {
        url();
        credentials.verify();
        FirehoseErrors.require(
                HttpCall.isHeaderValue(
                        settings.endpointConfiguration().accessKey().text()),
                "AccessKey must have no control characters.");
    }

    @Override
    public String errorType() {
        return "http-endpoint-failed";
    }

    @Override
    public boolean countsWaiting() {
        return false;
    }

    @Override
    public void send(Request request, PinnedBatch batch) throws IOException {
        request.pending().stream()
                .filter(item -> item.record().data().remaining() > MAX_RECORD_BYTES)
                .forEach(item -> item.reject(
                        "HttpEndpoint.RecordTooLarge", "An HTTP endpoint takes no record that is larger than 1 MiB."));
        if (request.pending().isEmpty()) {
            return;
        }
        String id = Digests.uuidOf(request.id()).toString();
        HttpReply reply = post(
                batch,
                new RequestBody(
                        id, clock.millis(), request.pending(), batch.config().delimits()));
        Reason received = new Reason(
                "The endpoint answered with status " + reply.status() + ".",
                "Received the following response from the endpoint destination. " + reply.excerptWithout(accessKey()));
        if (reply.status() == TOO_LARGE) {
            // AWS drops these records. A retry would not help, so they go to the error output.
            request.pending().forEach(item -> item.reject("HttpEndpoint.DestinationException", received.detail()));
            return;
        }
        String violation = protocolViolation(reply, id);
        if (violation != null) {
            throw new Undelivered(
                    "HttpEndpoint.InvalidResponseFromDestination",
                    Reason.of("The response, with status " + reply.status() + ", " + violation + ".")
                            .quoting(received.detail()));
        }
        if (reply.status() != 200) {
            throw new Undelivered("HttpEndpoint.DestinationException", received);
        }
    }

    @Override
    public String codeOf(IOException failure) {
        return "HttpEndpoint."
                + Replies.kindOf(failure)
                        .map(kind -> switch (kind) {
                            case TIMEOUT -> "RequestTimeout";
                            case REPLY_TOO_LARGE -> "ResponseTooLarge";
                            case CONNECTION_LOST -> "ConnectionReset";
                            default -> "ConnectionFailed";
                        })
                        .orElse("InternalError");
    }

    @Override
    public RecordError describe(RecordError error, SourceRecord record, PinnedBatch batch) {
        return error.with("subsequenceNumber", requireNonNullElse(record.subSequenceNumber(), 0))
                .with("dataId", batch.sourceIdOf(record));
    }

    private HttpReply post(PinnedBatch batch, RequestBody json) throws IOException {
        URI url = AddressLookup.run(this::url);
        Map<String, String> headers = headersFor(json.requestId());
        if (requests.contentEncoding() != ContentEncoding.GZIP) {
            return client.send(new HttpCall("POST", url, headers, json, TIMEOUT, MAX_REPLY_BYTES));
        }
        headers.put("Content-Encoding", "gzip");
        try (ScratchBody body = ScratchBody.of(batch, file -> {
            try (OutputStream out = new GZIPOutputStream(file, 64 << 10)) {
                json.writeTo(out);
            }
        })) {
            return client.send(new HttpCall("POST", url, headers, body, TIMEOUT, MAX_REPLY_BYTES));
        }
    }

    private Map<String, String> headersFor(String requestId) throws IOException {
        Map<String, String> headers = new LinkedHashMap<>();
        headers.put("Content-Type", "application/json");
        headers.put("X-Amz-Firehose-Protocol-Version", "1.0");
        headers.put("X-Amz-Firehose-Request-Id", requestId);
        headers.put("X-Amz-Firehose-Source-Arn", stream.arn().toString());
        String key = accessKey();
        if (!key.isEmpty()) {
            headers.put("X-Amz-Firehose-Access-Key", key);
        }
        if (!requests.commonAttributes().isEmpty()) {
            Map<String, String> attributes = new LinkedHashMap<>();
            requests.commonAttributes()
                    .forEach(attribute -> attributes.put(attribute.attributeName(), attribute.attributeValue()));
            headers.put(
                    "X-Amz-Firehose-Common-Attributes",
                    HEADER_JSON
                            .writeValueAsString(Map.of("commonAttributes", attributes))
                            .replace("\177", "\\u007f"));
        }
        return headers;
    }

    private static @Nullable String protocolViolation(HttpReply reply, String requestId) {
        JsonNode body = Replies.documentOf(reply);
        if (!reply.header("content-type").orElse("").toLowerCase(Locale.ROOT).startsWith("application/json")) {
            return "is not of the type application/json";
        }
        if (reply.header("content-length").isEmpty()
                || reply.header("content-encoding").isPresent()) {
            return "must have a Content-Length and no Content-Encoding";
        }
        if (!body.path("requestId").asText().equals(requestId)) {
            return "lacks the requestId of the request";
        }
        return body.path("timestamp").asText().matches("\\d+") ? null : "lacks a timestamp";
    }

    private String accessKey() throws IOException {
        return credentials.forHeader("api_key", settings.endpointConfiguration().accessKey());
    }

    private URI url() {
        return endpoints
                .ofUrlWithoutLogin(settings.endpointConfiguration().url())
                .resolve("");
    }
}
