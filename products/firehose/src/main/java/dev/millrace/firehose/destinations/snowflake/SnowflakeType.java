package dev.millrace.firehose.destinations.snowflake;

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

/** Snowflake, through the REST API of Snowpipe Streaming. */
public record SnowflakeType(
        OutboundClient client, Endpoints endpoints, Secrets secrets, InstantSource clock, InstantSource realClock)
        implements DestinationType {
    @Override
    public String name() {
        return "Snowflake";
    }

    @Override
    public Settings completed(Settings given) {
        return given.withDefaults("""
                {"BufferingHints": {"SizeInMBs": 1, "IntervalInSeconds": 0}, "CloudWatchLoggingOptions": {"Enabled": false},
                 "DataLoadingOption": "JSON_MAPPING", "RetryOptions": {"DurationInSeconds": 60}, "S3BackupMode": "FailedDataOnly"}""");
    }

    @Override
    public LambdaOptions.Defaults lambdaDefaults() {
        return new LambdaOptions.Defaults("0.256", "30");
    }

    @Override
    public Destination open(DeliveryStream stream, Processors processors) {
        processors.refuseAllBut();
        return new SnowflakeDestination(
                stream, client, endpoints.forAccount(stream.arn().scope().account()), secrets, clock, realClock);
    }

    /** An update cannot remove a member, so a new DataLoadingOption removes the column names that it does not use. */
    @Override
    public Settings beforeUpdate(Settings before, Settings changes) {
        return switch (changes.as(SnowflakeSettings.class).dataLoadingOption()) {
            case "JSON_MAPPING" -> before.without("ContentColumnName").without("MetaDataColumnName");
            case "VARIANT_CONTENT_MAPPING" -> before.without("MetaDataColumnName");
            default -> before;
        };
    }

    @Override
    public void checkChange(Configuration before, Configuration after) {
        DestinationType.requireBackupKept(before, after);
    }
}
