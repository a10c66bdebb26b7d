package dev.millrace.delivery.firehose.splunk;

import dev.millrace.delivery.firehose.destination.Destination;
import dev.millrace.delivery.firehose.destination.DestinationType;
import dev.millrace.delivery.firehose.model.Configuration;
import dev.millrace.delivery.firehose.model.DeliveryStream;
import dev.millrace.delivery.firehose.model.Settings;
import dev.millrace.delivery.firehose.processing.LambdaOptions;
import dev.millrace.delivery.firehose.processing.Processors;
import dev.millrace.delivery.remote.Reach;
import java.time.InstantSource;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** Splunk's HTTP Event Collector. */
public record SplunkType(Reach reach, InstantSource clock) implements DestinationType {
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
        return new SplunkDestination(stream, reach.of(stream.arn().scope().account()), clock);
    }

    @Override
    public void checkChange(Configuration before, Configuration after) {
        DestinationType.requireBackupKept(before, after);
    }
}
