package dev.millrace.console;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.access.Actor;
import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.access.buckets.BucketRights;
import dev.millrace.base.Reason;
import dev.millrace.base.Scope;
import dev.millrace.console.routing.Viewer;
import dev.millrace.console.status.DeliveryErrors;
import dev.millrace.console.status.DeliveryMonitor;
import dev.millrace.console.status.DeliverySummary;
import dev.millrace.delivery.activity.DeliveryReport;
import dev.millrace.delivery.activity.WrittenOutput;
import dev.millrace.delivery.checkpoint.DeliveryLag;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.delivery.scheduling.LastError;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import dev.millrace.wire.AwsException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What the console shows of channels, Firehose streams and triggers. Its methods may block. */
record DeliveryViews(
        DeliveryMonitor deliveries,
        DeliveryErrors errors,
        BucketAccess buckets,
        InstantSource clock,
        Payloads payloads) {
    private static final int MAX_LETTERS = 50;
    // The largest record, in base64. The dead letter that crosses this limit is the last one read.
    private static final int MAX_LETTER_BYTES = 16 << 20;

    record Overview(List<Summary> deliveries) {}

    /**
     * @param stream null unless it reads a Kinesis stream
     * @param source the stream's name, or the kind of another source
     * @param freshnessMillis null until the delivery has started
     */
    record Summary(
            UUID id,
            String kind,
            String region,
            String name,
            String state,
            @Nullable String stream,
            String source,
            String destination,
            String target,
            long waitMillis,

            @Nullable Long freshnessMillis,
            long expiredRecords,
            long deliveredRecords,
            long failedRecords,
            @JsonProperty("trouble") @Nullable LastError lastError,
            List<WrittenOutput> products,
            List<WrittenOutput> errors) {}

    record Letters(List<Letter> letters, boolean more) {}

    /**
     * A dead letter. A channel's letter refers to its record by sequence number, and Firehose's letter contains the
     * data.
     */
    record Letter(
            String code,
            String message,
            @Nullable String sequenceNumber,
            @Nullable Integer subSequenceNumber,
            Payloads.@Nullable Payload data) {}

    /**
     * Returns all deliveries that the viewer may see. With an id, returns only that delivery, together with its latest
     * output.
     */
    Overview list(Viewer viewer, Query query) {
        boolean one = query.find("id").isPresent();
        List<DeliverySummary> listed = one
                ? List.of(chosen(viewer, query))
                : deliveries.all().stream()
                        .filter(delivery -> viewer.may(delivery.describe()))
                        .toList();
        Map<UUID, DeliveryMonitor.RuntimeState> runtimeStates = deliveries.runtimeStates(listed, one);
        return new Overview(listed.stream()
                .map(delivery -> summaryOf(viewer, delivery, requireNonNull(runtimeStates.get(delivery.id()))))
                .toList());
    }

    /** Reads the first dead letters of an error object, with the viewer's permissions. */
    Letters letters(Viewer viewer, Query query) throws IOException {
        DeliverySummary delivery = chosen(viewer, query);
        ObjectId object = query.parsed("object", ObjectId::parse);
        // An S3 service is read with the server's credentials, so the viewer must not be free to choose the object.
        if (requireNonNull(deliveries.runtimeStates(List.of(delivery), true).get(delivery.id()))
                .report()
                .errors()
                .stream()
                .noneMatch(written -> ObjectId.parse(written.place()).equals(object))) {
            throw new AwsException(404, "NotFound", object + " is not among the delivery's latest errors.");
        }
        Buckets readable = buckets.as(viewer.in(delivery.scope().region()));
        ObjectMapper json = new ObjectMapper(JsonFactory.builder()
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxDocumentLength(2L * MAX_LETTER_BYTES)
                        .maxTokenCount(100_000)
                        .build())
                .build());
        try (InputStream stored = readable.read(object, 0);
                MappingIterator<JsonNode> lines = json.readerFor(JsonNode.class)
                        .readValues(delivery.errorCompression().unwrap(stored))) {
            List<Letter> letters = new ArrayList<>();
            while (letters.size() < MAX_LETTERS
                    && lines.getCurrentLocation().getByteOffset() < MAX_LETTER_BYTES
                    && lines.hasNextValue()) {
                letters.add(letterOf(lines.nextValue(), viewer, delivery.scope()));
            }
            return new Letters(letters, lines.hasNextValue());
        } catch (NoSuchFileException e) {
            throw new AwsException(404, "NotFound", object + " no longer exists.");
        }
    }

    private Letter letterOf(JsonNode line, Viewer viewer, Scope scope) throws IOException {
        byte[] data = line.path("rawData").binaryValue();
        return new Letter(
                Reason.oneLine(
                        line.path("errorCode").asText(line.path("lastErrorCode").asText())),
                Reason.oneLine(line.path("errorMessage")
                        .asText(line.path("lastErrorMessage").asText(line.toString()))),
                line.path("sequenceNumber").textValue(),
                line.has("subSequenceNumber") ? line.get("subSequenceNumber").asInt() : null,
                data == null ? null : payloads.decode(ByteBuffer.wrap(data), viewer, scope));
    }

    private DeliverySummary chosen(Viewer viewer, Query query) {
        UUID id = query.parsed("id", UUID::fromString);
        DeliverySummary delivery = deliveries.all().stream()
                .filter(one ->
                        one.id().equals(id) && viewer.actor().isOf(one.scope().account()))
                .findAny()
                .orElseThrow(() ->
                        new AwsException(404, "NotFound", "There is no such delivery. It may have been deleted."));
        viewer.require(delivery.describe());
        return delivery;
    }

    private Summary summaryOf(Viewer viewer, DeliverySummary delivery, DeliveryMonitor.RuntimeState runtime) {
        Optional<DeliveryLag> lag = deliveries.lagOf(delivery, runtime);
        StreamReference source = delivery.source();
        DeliveryStream firehose = delivery.firehose();
        String stream = source == null ? null : source.stream().name();
        DeliveryReport report = runtime.report();
        return new Summary(
                delivery.id(),
                delivery.kind().label(),
                delivery.scope().region(),
                delivery.name(),
                delivery.state(),
                stream,
                stream != null ? stream : requireNonNull(firehose).takesPuts() ? "Direct PUT" : "Kafka",
                delivery.destination(),
                delivery.target(),
                delivery.waitMillis(),
                lag.map(found -> DeliveryMonitor.freshnessMillis(found, clock.millis()))
                        .orElse(null),
                lag.map(DeliveryLag::expiredRecords).orElse(0L),
                report.deliveredRecords(),
                report.failedRecords(),
                visibleError(viewer, delivery, runtime.lastError()),
                listable(viewer, delivery, report.outputs()),
                listable(viewer, delivery, report.errors()));
    }

    private @Nullable LastError visibleError(Viewer viewer, DeliverySummary delivery, @Nullable LastError lastError) {
        return lastError == null
                ? null
                : new LastError(
                        errors.shownTo(viewer, delivery, lastError.reason()),
                        lastError.millis(),
                        lastError.lasts(),
                        lastError.failedSteps());
    }

    /** Object keys may be derived from records, so they are shown only to viewers who may list the bucket. */
    private List<WrittenOutput> listable(Viewer viewer, DeliverySummary delivery, List<WrittenOutput> products) {
        Actor actor = viewer.in(delivery.scope().region());
        BucketRights rights = buckets.rightsOf(actor);
        return products.stream()
                .filter(product -> {
                    try {
                        return product.kind() == WrittenOutput.Kind.SNAPSHOT
                                || actor.access()
                                        .allows(
                                                actor.caller(),
                                                rights.on(
                                                        "ListBucket",
                                                        new ObjectId(
                                                                ObjectId.parse(product.place())
                                                                        .bucket(),
                                                                "")));
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                })
                .toList();
    }
}
