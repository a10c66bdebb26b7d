package dev.millrace.acceptance.triggers;

import static dev.millrace.acceptance.harness.Json.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Server;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import software.amazon.awssdk.services.lambda.model.CreateEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.GetEventSourceMappingResponse;
import software.amazon.awssdk.services.lambda.model.UpdateEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.UpdateEventSourceMappingResponse;

/** An event source mapping, as the Lambda SDK sees it. Closing it deletes it, so that it stays out of later flushes. */
record TestTrigger(Server server, String id) implements AutoCloseable {
    /** Unless {@code members}, which is short JSON, says otherwise, it starts at the oldest record. */
    static CreateEventSourceMappingRequest request(String source, String function, String members) {
        return Json.fill(
                        CreateEventSourceMappingRequest.builder(),
                        Json.merged(
                                json("{EventSourceArn: '%s', FunctionName: '%s', StartingPosition: 'TRIM_HORIZON'}"
                                        .formatted(source, function)),
                                json("{" + members + "}")))
                .build();
    }

    static TestTrigger create(Server server, String source, Handler handler, String members) {
        return create(server, request(source, handler.function().name(), members));
    }

    static TestTrigger create(Server server, CreateEventSourceMappingRequest request) {
        return new TestTrigger(
                server, server.lambda().createEventSourceMapping(request).uuid());
    }

    /** The member that sends failures to the bucket that {@link #reports} reads. */
    static String reportingToBucket() {
        return reportingTo("arn:aws:s3:::" + Lakehouse.BUCKET);
    }

    static String reportingTo(String arn) {
        return "DestinationConfig: {OnFailure: {Destination: '" + arn + "'}}";
    }

    GetEventSourceMappingResponse describe() {
        return server.lambda().getEventSourceMapping(request -> request.uuid(id));
    }

    UpdateEventSourceMappingResponse update(String members) {
        return server.lambda()
                .updateEventSourceMapping(
                        Json.fill(UpdateEventSourceMappingRequest.builder(), json("{" + members + "}"))
                                .uuid(id)
                                .build());
    }

    /** Lets the trigger do all that is due, without moving the clock. */
    TestTrigger settle() {
        server.advanceClock(Duration.ZERO);
        return this;
    }

    /** Returns why the flush left this trigger behind, or nothing. */
    String flush() {
        return server.flush().stream()
                .filter(left -> left.delivery().endsWith(id))
                .map(Server.Remainder::reason)
                .collect(joining());
    }

    List<String> reportKeys() {
        server.s3().createBucket(request -> request.bucket(Lakehouse.BUCKET));
        return Lakehouse.local(server).keys(Lakehouse.BUCKET, "aws/lambda/" + id);
    }

    /** Returns them in the order of their records. */
    List<JsonNode> reports() {
        return reportKeys().stream()
                .map(key -> json(new String(Lakehouse.local(server).read(key), UTF_8)))
                .sorted(Comparator.comparing(report ->
                        report.at("/KinesisBatchInfo/startSequenceNumber").asText()))
                .toList();
    }

    /** Returns each report as its condition, its count of calls, and the texts of its records. */
    List<String> reportSummaries() {
        return reports().stream()
                .map(report -> "%s %s %s"
                        .formatted(
                                report.at("/requestContext/condition").asText(),
                                report.at("/requestContext/approximateInvokeCount"),
                                Handler.textsOf(json(report.get("payload").asText()))))
                .toList();
    }

    @Override
    public void close() {
        server.lambda().deleteEventSourceMapping(request -> request.uuid(id));
    }
}
