package dev.millrace.firehose.destinations.redshift;

import dev.millrace.firehose.destinations.Destination;
import dev.millrace.firehose.destinations.DestinationType;
import dev.millrace.firehose.model.BucketSettings;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.endpoints.Secrets;
import dev.millrace.outbound.http.OutboundClient;
import java.util.Set;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** Redshift, or a PostgreSQL database that the operator has put in its place. */
public record RedshiftType(OutboundClient client, Endpoints endpoints, Secrets secrets) implements DestinationType {
    @Override
    public String name() {
        return "Redshift";
    }

    @Override
    public Settings completed(Settings given) {
        return given.withDefaults("""
                {"CloudWatchLoggingOptions": {"Enabled": false}, "RetryOptions": {"DurationInSeconds": 3600}, "S3BackupMode": "Disabled"}""");
    }

    @Override
    public Destination open(DeliveryStream stream, Processors processors) {
        BucketSettings staging = stream.destination().bucket();
        processors.refuseAllBut(ProcessorType.APPEND_DELIMITER_TO_RECORD);
        FirehoseErrors.require(
                Set.of("UNCOMPRESSED", "GZIP").contains(staging.compressionFormat()),
                "Redshift reads only UNCOMPRESSED or GZIP objects.");
        FirehoseErrors.require(
                !staging.prefix().contains("!{"), "Prefix cannot contain expressions for a Redshift destination.");
        FirehoseErrors.require(
                staging.errorOutputPrefix().isEmpty(), "ErrorOutputPrefix cannot be given for a Redshift destination.");
        return new RedshiftDestination(
                stream, client, endpoints.forAccount(stream.arn().scope().account()), secrets);
    }
}
