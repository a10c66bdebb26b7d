package dev.millrace.firehose.destinations.iceberg;

import dev.millrace.access.Access;
import dev.millrace.access.Actor;
import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.delivery.sinks.ColumnarMemory;
import dev.millrace.firehose.destinations.Destination;
import dev.millrace.firehose.destinations.DestinationType;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.iceberg.catalog.Catalogs;
import dev.millrace.iceberg.catalog.TableName;
import java.time.InstantSource;
import java.util.List;
import software.amazon.awssdk.services.firehose.model.DestinationTableConfiguration;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** Iceberg tables that exist already, in the embedded catalog or an external one. Records are only ever inserted. */
public record IcebergType(
        Catalogs catalogs, BucketAccess buckets, Access access, InstantSource clock, ColumnarMemory memory)
        implements DestinationType {
    @Override
    public String name() {
        return "Iceberg";
    }

    @Override
    public Settings completed(Settings given) {
        return given.withDefaults("""
                {"BufferingHints": {"SizeInMBs": 5, "IntervalInSeconds": 300}, "CloudWatchLoggingOptions": {"Enabled": false},
                 "RetryOptions": {"DurationInSeconds": 300}, "S3BackupMode": "FailedDataOnly"}""");
    }

    @Override
    public Destination open(DeliveryStream stream, Processors processors) {
        Settings settings = stream.destination().settings();
        processors.refuseAllBut(ProcessorType.METADATA_EXTRACTION);
        FirehoseErrors.require(
                stream.destination().backup().isEmpty(),
                "S3BackupMode must be FailedDataOnly for an Iceberg destination.");
        IcebergSettings iceberg = settings.as(IcebergSettings.class);
        String unsupported = " is not supported by Millrace. Create and change the tables through the catalog.";
        FirehoseErrors.require(
                !iceberg.schemaEvolutionConfiguration().enabled(), "SchemaEvolutionConfiguration" + unsupported);
        FirehoseErrors.require(
                !iceberg.tableCreationConfiguration().enabled(), "TableCreationConfiguration" + unsupported);
        FirehoseErrors.require(
                iceberg.catalogConfiguration().warehouseLocation().isEmpty(),
                "WarehouseLocation is for creating tables, which is not supported by Millrace.");
        Tables tables = new Tables(Tables.pinnedOf(settings));
        for (DestinationTableConfiguration table : tables.listed()) {
            FirehoseErrors.require(
                    table.uniqueKeys().isEmpty(), "UniqueKeys is not supported by Millrace, which only inserts.");
            FirehoseErrors.require(
                    table.partitionSpec() == null,
                    "PartitionSpec is for creating tables, which is not supported by Millrace.");
        }
        FirehoseErrors.require(
                tables.listed().size() == 1
                        || processors.has(ProcessorType.LAMBDA)
                        || processors.has(ProcessorType.METADATA_EXTRACTION),
                "A single default destination table configuration must be provided when both Lambda and MetadataExtraction processors are not provided");
        return new IcebergDestination(stream, tables, catalogs, buckets, roleOf(stream), clock, memory);
    }

    /** As on AWS, a table that the role may not see gets the same answer as one that does not exist. */
    @Override
    public void verifyAdded(DeliveryStream stream, Settings before) {
        Settings settings = stream.destination().settings();
        List<TableName> known = new Tables(Tables.pinnedOf(before)).listedNames();
        List<TableName> added = new Tables(Tables.pinnedOf(settings))
                .listedNames().stream().filter(name -> !known.contains(name)).toList();
        String role = stream.destination().common().role();
        FirehoseErrors.require(
                !catalogs.anyIsMissing(roleOf(stream), added),
                "Role " + role
                        + " is not authorized to perform: glue:GetTable for the given table or the table does not exist.");
    }

    @Override
    public void checkChange(Configuration before, Configuration after) {
        FirehoseErrors.require(
                !before.type().equals(after.type()) || isAppendOnly(before) == isAppendOnly(after),
                "AppendOnly can only be set when the Firehose stream is created.");
    }

    private Actor roleOf(DeliveryStream stream) {
        return access.ofRole(stream.destination().common().role(), stream.arn().scope());
    }

    private static boolean isAppendOnly(Configuration configuration) {
        return configuration.settings().as(IcebergSettings.class).appendOnly();
    }
}
