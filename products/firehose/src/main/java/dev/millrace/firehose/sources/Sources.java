package dev.millrace.firehose.sources;

import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;

/** Finds the {@link SourceType} of a Firehose stream. */
public record Sources(DirectPut direct, KinesisSource kinesis, MskSource topics) {

    /** Throws AWS's error for a kind that is not served. */
    public SourceType of(DeliveryStreamType type) {
        return switch (type) {
            case DIRECT_PUT -> direct;
            case KINESIS_STREAM_AS_SOURCE -> kinesis;
            case MSK_AS_SOURCE -> topics;
            default ->
                throw FirehoseErrors.invalid("The DeliveryStreamType " + type + " is not supported by Millrace.");
        };
    }

    public SourceType of(DeliveryStream stream) {
        return of(stream.input().type());
    }
}
