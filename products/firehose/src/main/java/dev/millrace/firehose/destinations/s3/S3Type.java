package dev.millrace.firehose.destinations.s3;

import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.delivery.sinks.ColumnarMemory;
import dev.millrace.delivery.spi.Compression;
import dev.millrace.firehose.destinations.Destination;
import dev.millrace.firehose.destinations.DestinationType;
import dev.millrace.firehose.model.BucketSettings;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.output.Bucket;
import dev.millrace.firehose.processing.BufferSelector;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.glue.catalog.Metastore;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** Amazon S3. An S3DestinationConfiguration is stored as an ExtendedS3DestinationConfiguration. */
public final class S3Type implements DestinationType {
    public static final String NAME = "ExtendedS3";

    private static final int LARGE_BUFFER_MEBIBYTES = 64;
    private static final int PARTITIONED_SECONDS = 60;

    private final BucketAccess buckets;
    private final Metastore metastore;
    private final ColumnarMemory memory;

    public S3Type(BucketAccess buckets, Metastore metastore, ColumnarMemory memory) {
        this.buckets = buckets;
        this.metastore = metastore;
        this.memory = memory;
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public Settings completed(Settings given) {
        Settings settings = given.withDefaultsOf("DataFormatConversionConfiguration", "{\"Enabled\": true}")
                .withDefaultsOf(
                        "DynamicPartitioningConfiguration",
                        "{\"Enabled\": false, \"RetryOptions\": {\"DurationInSeconds\": 300}}");
        boolean large = ExtendedS3Settings.of(settings).conversion().isPresent()
                || ExtendedS3Settings.of(settings).partitions();
        return settings.withDefaults(large ? "{\"BufferingHints\": {\"SizeInMBs\": 128}}" : "{}")
                .withDefaults(Bucket.DEFAULTS)
                .withDefaults("{\"S3BackupMode\": \"Disabled\"}");
    }

    @Override
    public Destination open(DeliveryStream stream, Processors processors) {
        Settings settings = stream.destination().settings();
        BucketSettings target = stream.destination().bucket();
        int mebibytes = target.bufferingHints().sizeInMBs();
        if (ExtendedS3Settings.of(settings).conversion().isPresent()) {
            FirehoseErrors.require(
                    target.compression() == Compression.UNCOMPRESSED,
                    "The S3 destination's compression format must be set to UNCOMPRESSED when data format conversion is enabled. To enable compression within the converted output, set the compression format in the serializer.");
            FirehoseErrors.require(
                    mebibytes >= LARGE_BUFFER_MEBIBYTES,
                    "BufferingHints.SizeInMBs must be at least 64 when data format conversion is enabled.");
        }
        Bucket bucket =
                new Bucket(buckets, target, stream.arn(), stream.destination().version());
        ObjectFormat format = ObjectFormat.of(settings, bucket, stream.arn());
        BufferSelector router = BufferSelector.BY_SHARD;
        if (ExtendedS3Settings.of(settings).partitions()) {
            FirehoseErrors.require(
                    mebibytes >= LARGE_BUFFER_MEBIBYTES,
                    "BufferingHints.SizeInMBs must be at least 64 when Dynamic Partitioning is enabled.");
            FirehoseErrors.require(
                    target.bufferingHints().intervalInSeconds() >= PARTITIONED_SECONDS,
                    "BufferingHints.IntervalInSeconds must be at least 60 seconds when Dynamic Partitioning is enabled.");
            router = new Partitioner(bucket, format.extension(), processors);
        } else {
            requireUnpartitioned(bucket);
            processors.refuse(
                    "when Dynamic Partitioning is enabled",
                    ProcessorType.METADATA_EXTRACTION,
                    ProcessorType.RECORD_DE_AGGREGATION);
        }
        return new S3Destination(stream, router, metastore, memory, () -> bucket.verify(format.extension()));
    }

    /** Returns the destination of a stream's source backup, which is a plain one. */
    public Destination backupOf(DeliveryStream stream) {
        return new S3Destination(stream, BufferSelector.BY_SHARD, metastore, memory, () -> {});
    }

    public static void requireUnpartitioned(Bucket bucket) {
        FirehoseErrors.require(
                !bucket.names().prefix().hasPartitionKeys(),
                "Dynamic Partitioning Namespaces can only be part of a prefix expression when Dynamic Partitioning is enabled.");
    }

    @Override
    public void checkChange(Configuration before, Configuration after) {
        FirehoseErrors.require(
                ExtendedS3Settings.of(before.settings()).partitions()
                        == ExtendedS3Settings.of(after.settings()).partitions(),
                "Dynamic Partitioning can only be enabled when the Firehose stream is created, and cannot be disabled.");
    }
}
