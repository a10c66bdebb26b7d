package dev.millrace.firehose.destinations.s3;

import dev.millrace.firehose.model.DestinationSettings;
import dev.millrace.firehose.model.Settings;
import java.util.Optional;
import software.amazon.awssdk.services.firehose.model.DataFormatConversionConfiguration;

/** The members that only the S3 destination has, besides those of its bucket. */
public record ExtendedS3Settings(
        Optional<DataFormatConversionConfiguration> dataFormatConversionConfiguration,
        Partitioning dynamicPartitioningConfiguration) {
    public record Partitioning(boolean enabled, DestinationSettings.RetryOptions retryOptions) {}

    /** Any other type of destination gives settings that neither convert nor partition. */
    public static ExtendedS3Settings of(Settings destination) {
        return destination.as(ExtendedS3Settings.class);
    }

    /** Returns the format conversion, if it is enabled. */
    public Optional<DataFormatConversionConfiguration> conversion() {
        return dataFormatConversionConfiguration.filter(given -> Boolean.TRUE.equals(given.enabled()));
    }

    public boolean partitions() {
        return dynamicPartitioningConfiguration.enabled();
    }
}
