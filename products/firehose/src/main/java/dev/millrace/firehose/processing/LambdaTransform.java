package dev.millrace.firehose.processing;

import dev.millrace.base.DestinationException;
import dev.millrace.base.Reason;
import dev.millrace.delivery.scheduling.RetryLater;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.output.Failure;
import dev.millrace.outbound.functions.Functions;
import dev.millrace.outbound.functions.Invocation;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The Lambda processor: calls a function with some pieces, and says what has become of them. */
final class LambdaTransform {
    private static final int MAX_IN_FLIGHT = 5;

    // A function that others keep busy for longer must not hold a thread of this delivery's.
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private final Functions functions;
    private final LambdaOptions options;
    private final TransformEvent events;

    /** The whole call has failed, and may be tried again. */
    static final class Failed extends Exception {
        private final transient Failure failure;
        private final transient Reason reason;

        Failed(Failure failure, Reason reason) {
            super(reason.summary(), null, false, false);
            this.reason = reason;
            this.failure = failure;
        }

        Reason reason() {
            return reason;
        }
    }

    LambdaTransform(Functions functions, LambdaOptions options, DeliveryStream stream) {
        this.functions = functions;
        this.options = options;
        this.events = new TransformEvent(stream);
    }

    LambdaOptions options() {
        return options;
    }

    /** Throws if the function is no longer configured, so that its records wait. */
    int maxInFlight() throws DestinationException {
        Functions.Callee callee = functions
                .find(options.function())
                .orElseThrow(() -> new DestinationException(functions.howToConfigure(options.function())));
        return Math.min(MAX_IN_FLIGHT, callee.concurrency());
    }

    /** Fails a piece that no event has room for. */
    PipelineRecord admit(PipelineRecord piece) {
        return piece.failure() == null
                        && TransformEvent.HEADER_BYTES + TransformEvent.sizeOf(piece) > Functions.MAX_PAYLOAD_BYTES
                ? fail(
                        piece,
                        TransformReply.failure(
                                "RequestTooLarge",
                                "The record does not fit the 6 MB that a Lambda function can be invoked with."),
                        0)
                : piece;
    }

    CompletableFuture<Invocation> start(List<PipelineRecord> pieces) throws IOException {
        return functions
                .require(options.function())
                .tryInvoke(() -> events.of(live(pieces)), TIMEOUT)
                .orElseThrow(() -> RetryLater.counted(
                        0, Reason.of("The function " + options.function().name() + " is busy with other calls")));
    }

    /** Returns the pieces that were not dropped. */
    List<PipelineRecord> finish(List<PipelineRecord> pieces, Invocation invocation, int attempts) throws Failed {
        TransformReply reply = replyOf(invocation, live(pieces));
        List<PipelineRecord> results = new ArrayList<>(pieces.size());
        for (PipelineRecord piece : pieces) {
            try {
                (piece.failure() == null ? reply.resultFor(piece) : Optional.of(piece)).ifPresent(results::add);
            } catch (Failure.Thrown e) {
                results.add(fail(piece, e.failure(), attempts));
            }
        }
        return results;
    }

    List<PipelineRecord> giveUp(List<PipelineRecord> pieces, Failed last, int attempts) {
        return pieces.stream()
                .map(piece -> piece.failure() == null ? fail(piece, last.failure, attempts) : piece)
                .toList();
    }

    private TransformReply replyOf(Invocation invocation, List<PipelineRecord> pieces) throws Failed {
        Failure failure = switch (invocation.outcome()) {
            case RETURNED -> null;
            case FAILED -> TransformReply.functionError();
            case NOT_FOUND ->
                TransformReply.failure(
                        "ResourceNotFound",
                        "The function could not be found. Ensure that the correct function is used.");
            case THROTTLED ->
                TransformReply.failure(
                        "InvokeLimitExceeded",
                        "Lambda concurrent execution limit is exceeded. Increase the concurrent execution limit.");
            case UNREACHABLE ->
                TransformReply.failure(
                        "InternalError",
                        "The function could not be invoked. "
                                + invocation.problem().detail());
        };
        if (failure != null) {
            throw new Failed(failure, invocation.problem());
        }
        try {
            return new TransformReply(invocation.payload(), events.dataMember(), pieces);
        } catch (Failure.Thrown e) {
            throw new Failed(
                    e.failure(),
                    Reason.of("Its reply is not JSON with records that each have a result, and data in base64"));
        }
    }

    private PipelineRecord fail(PipelineRecord piece, Failure failure, int attempts) {
        return PipelineRecord.of(piece.source(), piece.rank(), piece.source().data())
                .failing(failure.after(attempts)
                        .with("lambdaARN", options.function().text()));
    }

    static List<PipelineRecord> live(List<PipelineRecord> pieces) {
        return pieces.stream().filter(piece -> piece.failure() == null).toList();
    }
}
