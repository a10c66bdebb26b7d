package dev.millrace.firehose.destinations.splunk;

import dev.millrace.firehose.destinations.Destination;
import dev.millrace.firehose.destinations.DestinationType;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.LambdaOptions;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.endpoints.Secrets;
import dev.millrace.outbound.http.OutboundClient;
import java.time.InstantSource;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** Splunk's HTTP Event Collector. */
public record SplunkType(OutboundClient client, Endpoints endpoints, Secrets secrets, InstantSource clock)
        implements DestinationType {
    @Override
    public String name() {
        return "Splunk";
    }

    @Override
    public Settings completed(Settings given) {
        return given.withDefaults("""
                {"BufferingHints": {"SizeInMBs": 5, "IntervalInSeconds": 60}, "CloudWatchLoggingOptions": {"Enabled": false},
                 "HECAcknowledgmentTimeoutInSeconds": 180, "RetryOptions": {"DurationInSeconds": 300}, "S3BackupMode": "FailedEventsOnly"}""");
    }

    @Override
    public LambdaOptions.Defaults lambdaDefaults() {
        return new LambdaOptions.Defaults("0.256", "60");
    }

    @Override
    public Destination open(DeliveryStream stream, Processors processors) {
        processors.refuseAllBut(ProcessorType.APPEND_DELIMITER_TO_RECORD);
        return new SplunkDestination(
                stream, client, endpoints.forAccount(stream.arn().scope().account()), secrets, clock);
    }

    @Override
    public void checkChange(Configuration before, Configuration after) {
        DestinationType.requireBackupKept(before, after);
    }
}
