package dev.millrace.channels.model;

import dev.millrace.iceberg.catalog.TableName;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ChannelDestinationType;
import software.amazon.awssdk.services.kinesis.model.S3CompressionType;
import software.amazon.awssdk.services.kinesis.model.S3StorageClass;
import software.amazon.awssdk.services.kinesis.model.S3TablesCompressionType;

/** Where a channel delivers: either objects or a table. This is a stored format. */
public record Destination(
        @Nullable ObjectTarget objects,
        @Nullable TableTarget table,
        DeadLetterTarget deadLetters,
        @Nullable String kmsKeyId) {
    public Destination {
        if ((objects == null) == (table == null)) {
            throw new IllegalArgumentException("A channel has exactly one destination");
        }
    }

    public record Bucket(String arn, String owner) {
        public String name() {
            return arn.substring(arn.lastIndexOf(':') + 1);
        }
    }

    public record ObjectTarget(
            Bucket bucket, String keyTemplate, S3StorageClass storageClass, S3CompressionType compression) {}

    public record TableTarget(TableName name, S3TablesCompressionType compression, String partitionColumn) {}

    public record DeadLetterTarget(Bucket bucket, String prefix) {}

    public ChannelDestinationType type() {
        return objects != null ? ChannelDestinationType.S3 : ChannelDestinationType.S3_TABLES;
    }
}
