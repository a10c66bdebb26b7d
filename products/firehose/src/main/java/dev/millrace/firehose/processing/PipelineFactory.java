package dev.millrace.firehose.processing;

import dev.millrace.base.Reason;
import dev.millrace.delivery.checkpoint.Buffering;
import dev.millrace.firehose.jq.Jq;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.FirehoseSettings;
import dev.millrace.outbound.functions.Functions;
import java.io.IOException;
import java.time.InstantSource;

/** Checks a stream's processors, and makes the {@link Pipeline} that runs them. */
public record PipelineFactory(Functions functions, Jq jq, FirehoseSettings settings, InstantSource clock) {
    // The wait without a function. A longer one would delay a full buffer, and a shorter one write State more often.
    private static final long PLAIN_WAIT_MILLIS = 2000;

    /** Throws AWS's error if the function has no address, or the jq program does not compile. It may block. */
    public void verify(Processors processors) {
        try {
            processors.lambda().ifPresent(lambda -> functions.require(lambda.function()));
        } catch (IllegalArgumentException e) {
            throw FirehoseErrors.invalid(e.getMessage() + ".");
        }
        processors.query().ifPresent(this::verifyQuery);
    }

    /** {@code output} is the destination's buffering. */
    public Pipeline create(DeliveryStream stream, Processors processors, BufferSelector selector, Buffering output) {
        LambdaOptions lambda = processors.lambda().orElse(null);
        TransformEvent events = new TransformEvent(stream.arn(), stream.input());
        return new Pipeline(
                stream.arn(),
                new RecordDecoder(processors, stream),
                lambda == null ? null : new LambdaTransform(functions, lambda, events),
                new PartitionRouter(jq, processors.query().orElse(null), selector, settings.activePartitions(), clock),
                lambda == null
                        ? new Buffering.PerShard(output.bytes(), Math.min(output.waitMillis(), PLAIN_WAIT_MILLIS))
                        : settings.buffering(lambda.bufferBytes(), lambda.bufferTime()));
    }

    private void verifyQuery(String query) {
        try {
            jq.validate(query).ifPresent(problem -> {
                throw FirehoseErrors.invalid("MetadataExtractionQuery is not a valid jq 1.6 program: " + problem);
            });
        } catch (IOException e) {
            throw FirehoseErrors.internalFailure(Reason.of(e).summary());
        }
    }
}
