package dev.millrace.cli.client;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Reason;
import dev.millrace.base.json.Jackson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ListStreamsResponse;
import software.amazon.awssdk.services.kinesis.model.ResourceNotFoundException;
import software.amazon.awssdk.services.kinesis.model.StreamDescriptionSummary;

/**
 * What an endpoint holds in one region. Its members are those of {@code millrace status --json}.
 *
 * @param deliveries null unless the endpoint is Millrace, and lets the caller see its console
 */
public record Status(
        String endpoint,
        String region,
        List<StreamStatus> streams,
        @Nullable List<DeliveryStatus> deliveries) {
    public record StreamStatus(
            String name, String status, String mode, int openShards, int retentionHours, int consumers) {}

    /**
     * A channel, a Firehose stream or its backup, or a trigger.
     *
     * @param freshnessSeconds the age of the oldest record that waits, or null if it has not begun
     * @param error why it is failing now, or null
     */
    public record DeliveryStatus(
            String kind,
            String name,
            String status,
            String source,
            @Nullable Long freshnessSeconds,
            @Nullable String error) {}

    /** Fetches the status of one stream and its deliveries, or of all if {@code only} is null. */
    public static Status of(Connection connection, @Nullable StreamName only) {
        List<StreamStatus> streams = only == null ? allStreams(connection) : List.of(describe(connection, only));
        try {
            boolean isMillrace = isHealthyMillrace(connection);
            return new Status(
                    connection.settings().endpoint().toString(),
                    connection.settings().region(),
                    streams,
                    isMillrace
                            ? deliveriesOf(
                                    connection,
                                    only == null ? null : streams.get(0).name())
                            : null);
        } catch (IOException e) {
            throw new ClientException(
                    "No answer from " + connection.settings().endpoint() + ": "
                            + Reason.of(e).detail(),
                    e);
        }
    }

    public boolean anyDeliveryFails() {
        return deliveries != null && deliveries.stream().anyMatch(delivery -> delivery.error() != null);
    }

    private static List<StreamStatus> allStreams(Connection connection) {
        List<StreamStatus> streams = new ArrayList<>();
        String last = null;
        for (boolean more = true; more; ) {
            String after = last;
            ListStreamsResponse page = connection.call(kinesis -> {
                ListStreamsResponse reply = kinesis.listStreams(request -> request.exclusiveStartStreamName(after));
                return reply.hasMoreStreams() == null ? null : reply;
            });
            for (String name : page.streamNames()) {
                last = name;
                try {
                    streams.add(describe(connection, new StreamName(name)));
                } catch (ClientException e) {
                    // It may have been deleted since it was listed.
                    if (!(e.getCause() instanceof ResourceNotFoundException)) {
                        throw e;
                    }
                }
            }
            more = page.hasMoreStreams() && !page.streamNames().isEmpty();
        }
        return streams;
    }

    private static StreamStatus describe(Connection connection, StreamName stream) {
        StreamDescriptionSummary summary = connection.call(kinesis -> kinesis.describeStreamSummary(
                        request -> request.streamName(stream.name()).streamARN(stream.arn()))
                .streamDescriptionSummary());
        return new StreamStatus(
                summary.streamName(),
                summary.streamStatusAsString(),
                summary.streamModeDetails() == null
                        ? "PROVISIONED"
                        : summary.streamModeDetails().streamModeAsString(),
                summary.openShardCount(),
                summary.retentionPeriodHours(),
                requireNonNullElse(summary.consumerCount(), 0));
    }

    /** A node that has lost Kafka may still describe streams from memory. */
    private static boolean isHealthyMillrace(Connection connection) throws IOException {
        Connection.Page health = connection.get("health");
        if (health.status() == 503) {
            throw new ClientException(
                    connection.settings().endpoint() + " cannot serve: " + Reason.oneLine(health.body()));
        }
        return health.status() == 200 && health.body().equals("{\"status\":\"ok\"}");
    }

    private static @Nullable List<DeliveryStatus> deliveriesOf(Connection connection, @Nullable String stream)
            throws IOException {
        Connection.Page page = connection.get("console/deliveries");
        if (page.status() == 403) {
            return null;
        }
        if (page.status() != 200) {
            throw new ClientException(
                    connection.settings().endpoint() + " cannot list its deliveries: " + Reason.oneLine(page.body()));
        }
        return Jackson.mapper()
                .readTree(page.body())
                .path("deliveries")
                .valueStream()
                .filter(delivery -> delivery.path("region")
                                .asText()
                                .equals(connection.settings().region())
                        && (stream == null
                                || stream.equals(delivery.path("stream").textValue())))
                .map(delivery -> new DeliveryStatus(
                        delivery.path("kind").asText(),
                        delivery.path("name").asText(),
                        delivery.path("state").asText(),
                        delivery.path("source").asText(),
                        delivery.hasNonNull("freshnessMillis")
                                ? delivery.path("freshnessMillis").asLong() / 1000
                                : null,
                        delivery.at("/trouble/lasts").asBoolean()
                                ? delivery.at("/trouble/reason").asText()
                                : null))
                .toList();
    }
}
