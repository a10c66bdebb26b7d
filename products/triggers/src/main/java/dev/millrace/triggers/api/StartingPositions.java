package dev.millrace.triggers.api;

import static dev.millrace.triggers.model.LambdaErrors.require;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Scope;
import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.kinesis.StreamLogSource;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.store.Logs;
import dev.millrace.store.Store;
import dev.millrace.store.Transaction;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.StreamResource;
import dev.millrace.triggers.model.LambdaErrors;
import dev.millrace.triggers.model.Trigger;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import java.time.Instant;
import java.util.UUID;
import software.amazon.awssdk.services.lambda.model.CreateEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.EventSourcePosition;

/** Resolves a new mapping's source and starting position in the create call, so that it misses no later record. */
public record StartingPositions(Store store, Catalog catalog, Checkpoints checkpoints) {
    Trigger.Input inputOf(Scope scope, CreateEventSourceMappingRequest request) {
        String arn = request.eventSourceArn();
        require(
                arn != null && arn.matches("arn:[^:]*:kinesis:.*"),
                "Unrecognized event source. Millrace takes the ARN of a Kinesis stream, or of its consumer.");
        require(
                request.startingPosition() != null,
                "1 validation error detected: Value null at 'startingPosition' failed to satisfy constraint: Member must not be null.");
        Instant time = request.startingPositionTimestamp();
        require(
                (request.startingPosition() == EventSourcePosition.AT_TIMESTAMP) == (time != null),
                "StartingPositionTimestamp goes with the StartingPosition AT_TIMESTAMP, and with no other.");
        require(
                time == null || time.toEpochMilli() <= store.clock().millis(),
                "StartingPositionTimestamp cannot be in the future.");

        StreamResource named = resourceOf(scope, requireNonNull(arn));
        ConsumerArn consumer = named instanceof ConsumerArn registered ? registered : null;
        DataStream stream = catalog.findLatest(named.stream())
                .filter(DataStream::servesData)
                .orElseThrow(() -> streamNotFound(arn));
        Long startMillis = time == null ? null : time.toEpochMilli();
        Trigger.Input input = new Trigger.Input(
                StreamReference.of(stream), consumer, request.startingPositionAsString(), startMillis);
        require(!input.lacksConsumer(stream), "Consumer not found, or not active: " + arn);
        return input;
    }

    void createCheckpoint(Trigger trigger, Transaction transaction) {
        Trigger.Input input = trigger.input();
        StreamReference source = input.source();
        DataStream stream = catalog.find(source.stream(), source.log()).orElseThrow(() -> streamNotFound(input.name()));
        Logs logs = store.logs();
        UUID id = trigger.arn().id();
        long from = Math.max(stream.horizon(store.clock().millis()), requireNonNullElse(input.startMillis(), 0L));
        if (input.startingPosition().equals(EventSourcePosition.LATEST.toString())) {
            checkpoints.startAtTip(source.key(), new StreamLogSource(logs, stream), id, transaction);
        } else if (from <= stream.createdMillis()) {
            checkpoints.startAtBeginning(source.key(), id, transaction);
        } else {
            checkpoints.startAtTime(source.key(), new StreamLogSource(logs, stream), from, id, transaction);
        }
    }

    private static StreamResource resourceOf(Scope scope, String arn) {
        StreamResource named;
        try {
            named = ConsumerArn.parseOrStream(new Caller(scope), arn);
        } catch (AwsException e) {
            throw streamNotFound(arn);
        }
        require(named.stream().scope().equals(scope), "The stream " + named.stream() + " is another account's.");
        return named;
    }

    private static AwsException streamNotFound(String arn) {
        return LambdaErrors.invalid("Stream not found: " + arn);
    }
}
