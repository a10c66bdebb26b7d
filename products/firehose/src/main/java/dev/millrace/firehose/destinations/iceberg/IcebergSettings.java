package dev.millrace.firehose.destinations.iceberg;

import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.services.firehose.model.DestinationTableConfiguration;

/** The members that only an Iceberg destination has. */
public record IcebergSettings(
        Catalog catalogConfiguration,
        List<DestinationTableConfiguration> destinationTableConfigurationList,
        Switch schemaEvolutionConfiguration,
        Switch tableCreationConfiguration,
        boolean appendOnly) {
    public record Catalog(Optional<String> catalogArn, Optional<String> warehouseLocation) {}

    public record Switch(boolean enabled) {}
}
