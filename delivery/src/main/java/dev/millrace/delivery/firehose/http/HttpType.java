package dev.millrace.delivery.firehose.http;

import dev.millrace.delivery.firehose.destination.Destination;
import dev.millrace.delivery.firehose.destination.DestinationType;
import dev.millrace.delivery.firehose.model.DeliveryStream;
import dev.millrace.delivery.firehose.model.Settings;
import dev.millrace.delivery.firehose.processing.Processors;
import dev.millrace.delivery.remote.Reach;
import java.time.InstantSource;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** An HTTP endpoint that follows Firehose's contract, as those of Datadog, New Relic and others do. */
public record HttpType(Reach reach, InstantSource clock) implements DestinationType {
    @Override
    public String name() {
        return "HttpEndpoint";
    }

    @Override
    public Settings completed(Settings given) {
        return given.withDefaults("""
                {"BufferingHints": {"SizeInMBs": 5, "IntervalInSeconds": 300}, "CloudWatchLoggingOptions": {"Enabled": false},
                 "RequestConfiguration": {"ContentEncoding": "NONE", "CommonAttributes": []},
                 "RetryOptions": {"DurationInSeconds": 300}, "S3BackupMode": "FailedDataOnly"}""");
    }

    @Override
    public Destination open(DeliveryStream stream, Processors processors) {
        processors.refuseAllBut(ProcessorType.APPEND_DELIMITER_TO_RECORD);
        return new HttpDestination(stream, reach.of(stream.arn().scope().account()), clock);
    }
}
