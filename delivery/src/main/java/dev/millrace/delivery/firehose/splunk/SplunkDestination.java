package dev.millrace.delivery.firehose.splunk;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.base.outbound.HttpCall;
import dev.millrace.base.outbound.HttpReply;
import dev.millrace.delivery.firehose.destination.Courier;
import dev.millrace.delivery.firehose.destination.Credentials;
import dev.millrace.delivery.firehose.destination.Destination;
import dev.millrace.delivery.firehose.destination.Parcel;
import dev.millrace.delivery.firehose.destination.Parcels;
import dev.millrace.delivery.firehose.destination.Replies;
import dev.millrace.delivery.firehose.destination.Shipment;
import dev.millrace.delivery.firehose.destination.SpooledBody;
import dev.millrace.delivery.firehose.model.DeliveryStream;
import dev.millrace.delivery.firehose.model.FirehoseErrors;
import dev.millrace.delivery.firehose.model.Settings;
import dev.millrace.delivery.firehose.output.Failure;
import dev.millrace.delivery.remote.Endpoint;
import dev.millrace.delivery.remote.Reach;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Posts records to the collector, and polls until the indexers have acknowledged them. */
final class SplunkDestination implements Destination, Courier {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final int MAX_REPLY_BYTES = 64 << 10;
    private static final Pattern ENDPOINT =
            Pattern.compile("(https://[^/?#]+)(/|/services/collector(/raw|/event)?/?)?");
    private static final Map<Integer, String> CODES = Map.of(
            1, "DisabledToken",
            2, "InvalidToken",
            3, "InvalidToken",
            4, "InvalidToken",
            5, "InvalidDataFormat",
            6, "InvalidDataFormat",
            7, "InvalidIndex",
            12, "InvalidDataFormat",
            13, "InvalidDataFormat",
            14, "DisabledAck");

    private final Settings settings;
    private final Reach reach;
    private final InstantSource clock;
    private final Credentials credentials;
    private final Parcels parcels;

    // Acknowledgements are numbered within a channel, on the one indexer that a balancer's cookies lead to.
    private final String channel = UUID.randomUUID().toString();
    private final Map<String, String> cookies = new LinkedHashMap<>();

    SplunkDestination(DeliveryStream stream, Reach reach, InstantSource clock) {
        this.settings = stream.destination().settings();
        this.reach = reach;
        this.clock = clock;
        this.credentials = new Credentials(settings, reach.secrets());
        this.parcels = new Parcels(stream, this, clock);
    }

    @Override
    public void verify() {
        endpoint();
        credentials.verify("HECToken");
        FirehoseErrors.require(
                HttpCall.isHeaderValue(settings.text("HECToken")), "HECToken must have no control characters.");
    }

    @Override
    public void deliver(Shipment shipment) throws IOException {
        parcels.deliver(shipment);
    }

    @Override
    public String errorType() {
        return "splunk-failed";
    }

    @Override
    public boolean countsWaiting() {
        return false;
    }

    @Override
    public void send(Parcel parcel) throws IOException {
        JsonNode accepted;
        try (SpooledBody body = SpooledBody.of(parcel.shipment(), out -> {
            for (Parcel.Item item : parcel.pending()) {
                item.record().writeDataTo(out);
                if (parcel.shipment().terms().delimits()) {
                    out.write('\n');
                }
            }
        })) {
            if (body.length() == 0) {
                return;
            }
            accepted = post(settings.text("HECEndpointType").toLowerCase(Locale.ROOT), body);
        }
        if (!accepted.path("ackId").isIntegralNumber()) {
            throw new Undelivered(
                    "Splunk.DisabledAck", "The HEC token does not have indexer acknowledgement turned on.");
        }
        awaitAcknowledgement(accepted.path("ackId").asLong(), parcel);
    }

    @Override
    public String codeOf(IOException failure) {
        return "Splunk."
                + Replies.kindOf(failure)
                        .map(kind -> switch (kind) {
                            case TIMEOUT -> "ConnectionTimeout";
                            case CONNECTION_LOST -> "ConnectionClosed";
                            case TLS -> "SSLHandshake";
                            case REPLY_TOO_LARGE -> "ServerError";
                            default -> "InvalidEndpoint";
                        })
                        .orElse("MaxRetriesFailed");
    }

    @Override
    public Failure describe(Failure failure, Parcel.Item item) {
        return failure.with("EventId", item.id());
    }

    private void awaitAcknowledgement(long id, Parcel parcel) throws IOException {
        long deadline =
                clock.millis() + TimeUnit.SECONDS.toMillis(settings.number("HECAcknowledgmentTimeoutInSeconds"));
        HttpCall.Body question = HttpCall.Body.of(("{\"acks\":[" + id + "]}").getBytes(UTF_8));
        for (int polls = 0;
                !post("ack", question).path("acks").path(Long.toString(id)).asBoolean();
                polls++) {
            if (clock.millis() >= deadline) {
                throw new Undelivered("Splunk.AckTimeout", "The HEC acknowledgement did not come within its timeout.");
            }
            parcel.pauseBeforePoll(polls);
        }
    }

    private JsonNode post(String service, HttpCall.Body body) throws IOException {
        Map<String, String> headers = new LinkedHashMap<>();
        String token = credentials.forHeader("hec_token", "HECToken");
        headers.put("Authorization", "Splunk " + token);
        headers.put("X-Splunk-Request-Channel", channel);
        headers.put("Content-Type", service.equals("raw") ? "text/plain" : "application/json");
        if (!cookies.isEmpty()) {
            headers.put("Cookie", String.join("; ", cookies.values()));
        }
        HttpReply reply = reach.outbound()
                .send(new HttpCall(
                        "POST",
                        endpoint().resolve("/services/collector/" + service),
                        headers,
                        body,
                        TIMEOUT,
                        MAX_REPLY_BYTES));
        keepCookiesOf(reply);
        JsonNode document = Replies.documentOf(reply);
        if (reply.status() != 200) {
            String code = CODES.getOrDefault(
                    document.path("code").asInt(), reply.status() / 100 == 5 ? "ServerError" : "InvalidEndpoint");
            throw new Undelivered(
                    "Splunk." + code,
                    "Splunk answered with status " + reply.status() + ": " + reply.excerptWithout(token));
        }
        return document;
    }

    private void keepCookiesOf(HttpReply reply) {
        for (String header : reply.headers().getOrDefault("set-cookie", List.of())) {
            String cookie = header.split(";", 2)[0].strip();
            String name = cookie.split("=", 2)[0];
            if (HttpCall.isHeaderValue(cookie) && (cookies.size() < 20 || cookies.containsKey(name))) {
                cookies.put(name, cookie);
            }
        }
    }

    private Endpoint endpoint() {
        Matcher parts = ENDPOINT.matcher(settings.text("HECEndpoint"));
        FirehoseErrors.require(
                parts.matches(), "Invalid HECEndpoint. Supported endpoint format is https://<domain>:<port>.");
        return reach.endpoints().ofUrlWithoutLogin(parts.group(1));
    }
}
