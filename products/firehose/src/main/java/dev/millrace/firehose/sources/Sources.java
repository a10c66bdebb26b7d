package dev.millrace.firehose.sources;

import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import java.util.stream.Stream;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;

/** Finds the {@link SourceType} of a Firehose stream. */
public record Sources(DirectPut direct, KinesisSource kinesis, MskSource topics) {

    /** Throws AWS's error for a kind that is not served. */
    public SourceType of(DeliveryStreamType type) {
        return Stream.of(direct, kinesis, topics)
                .filter(source -> source.type() == type)
                .findAny()
                .orElseThrow(() ->
                        FirehoseErrors.invalid("The DeliveryStreamType " + type + " is not supported by Millrace."));
    }

    public SourceType of(DeliveryStream stream) {
        return of(stream.input().type());
    }
}
