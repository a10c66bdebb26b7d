package dev.millrace.firehose.destinations.http;

import dev.millrace.firehose.destinations.Destination;
import dev.millrace.firehose.destinations.DestinationType;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.endpoints.Secrets;
import dev.millrace.outbound.http.OutboundClient;
import java.time.InstantSource;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** An HTTP endpoint that follows Firehose's contract, as those of Datadog, New Relic and others do. */
public record HttpType(OutboundClient client, Endpoints endpoints, Secrets secrets, InstantSource clock)
        implements DestinationType {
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
        return new HttpDestination(
                stream, client, endpoints.forAccount(stream.arn().scope().account()), secrets, clock);
    }
}
