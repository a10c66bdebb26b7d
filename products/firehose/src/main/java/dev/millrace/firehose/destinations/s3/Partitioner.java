package dev.millrace.firehose.destinations.s3;

import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.firehose.jq.Jq;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.output.Bucket;
import dev.millrace.firehose.output.BufferKind;
import dev.millrace.firehose.output.ErrorLines;
import dev.millrace.firehose.output.Prefix;
import dev.millrace.firehose.processing.BufferSelector;
import dev.millrace.firehose.processing.Processors;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Dynamic partitioning: gives each record the buffer of its prefix. */
final class Partitioner implements BufferSelector {
    private static final int MAX_KEYS = 50;
    private static final int MAX_RECORD_BYTES = 1 << 20;
    private static final int MAX_REMEMBERED = 1000;

    private final Bucket bucket;
    private final Prefix prefix;
    private final String extension;

    // Checking a prefix costs far more than looking it up.
    private final Set<String> approved = new HashSet<>();

    /** Throws AWS's error if the settings break its rules. */
    Partitioner(Bucket bucket, String extension, Processors processors) {
        this.bucket = bucket;
        this.prefix = bucket.names().prefix();
        this.extension = extension;
        Set<String> fromQuery = prefix.keysOf(Prefix.FROM_QUERY);
        Set<String> fromLambda = prefix.keysOf(Prefix.FROM_LAMBDA);
        FirehoseErrors.require(
                !processors.isEmpty(), "Processing Configuration is not enabled when DataPartitioning is enabled");
        FirehoseErrors.require(
                prefix.hasPartitionKeys(),
                "S3 Prefix should contain Dynamic Partitioning namespaces when Dynamic Partitioning is enabled");
        FirehoseErrors.require(
                fromQuery.size() + fromLambda.size() <= MAX_KEYS,
                "S3 Prefix can contain at most " + MAX_KEYS + " partitioning keys");
        FirehoseErrors.require(
                fromQuery.isEmpty() || processors.query().isPresent(),
                "MetadataExtraction processor should be present when S3 Prefix has partitionKeyFromQuery namespace");
        FirehoseErrors.require(
                fromLambda.isEmpty() || processors.lambda().isPresent(),
                "Lambda should be present when S3 Prefix contains keys from partitionKeyFromLambda namespace");
        FirehoseErrors.require(
                fromQuery.containsAll(processors.query().map(Jq::literalKeysOf).orElse(Set.of())),
                "MetaDataExtraction JQ Query can't contain keys that are not present in the S3 Prefix expression");
    }

    @Override
    public String bufferOf(SourceRecord record, Keys keys) {
        if (record.data().remaining() > MAX_RECORD_BYTES) {
            throw unpartitionable("Dynamic partitioning takes no record that is larger than 1 MiB");
        }
        String partition = prefix.bind((namespace, key) ->
                usable((namespace.equals(Prefix.FROM_QUERY) ? keys.fromQuery() : keys.fromLambda()).get(key)));
        if (!approved.contains(partition)) {
            bucket.validatePartition(partition, extension).ifPresent(problem -> {
                throw unpartitionable("partitionKeys values give a prefix that cannot be written. " + problem);
            });
            if (approved.size() == MAX_REMEMBERED) {
                approved.clear();
            }
            approved.add(partition);
        }
        return BufferKind.PARTITION.named(partition);
    }

    private static String usable(@Nullable String value) {
        if (value == null || value.isEmpty()) {
            throw unpartitionable("partitionKeys values must not be null or empty");
        }
        if (value.codePoints()
                .anyMatch(point -> Character.isISOControl(point) || Character.getType(point) == Character.SURROGATE)) {
            throw unpartitionable("partitionKeys values must be well-formed text without control characters");
        }
        return value;
    }

    private static RuntimeException unpartitionable(String message) {
        return ErrorLines.ofMetadata(message).thrown();
    }
}
