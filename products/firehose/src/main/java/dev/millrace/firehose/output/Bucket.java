package dev.millrace.firehose.output;

import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.delivery.spi.Compression;
import dev.millrace.delivery.spi.ErrorOutput;
import dev.millrace.delivery.spi.OutputBucket;
import dev.millrace.firehose.model.BucketSettings;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.WriteOptions;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A bucket that a Firehose stream writes to: the names, the compression and the headers of its objects. */
public record Bucket(
        Buckets buckets,
        ObjectNames names,
        Compression compression,
        @Nullable String kmsKey) {
    /** What AWS fills in for each S3 configuration. */
    public static final String DEFAULTS = """
            {"BufferingHints": {"SizeInMBs": 5, "IntervalInSeconds": 300}, "CompressionFormat": "UNCOMPRESSED",
             "EncryptionConfiguration": {"NoEncryptionConfig": "NoEncryption"}, "CloudWatchLoggingOptions": {"Enabled": false}}""";

    /** Writes with the role that the settings name. Throws AWS's error if they break its rules. */
    public static Bucket of(BucketAccess buckets, BucketSettings settings, FirehoseArn stream, long version) {
        BucketSettings.Encryption encryption = settings.encryptionConfiguration();
        FirehoseErrors.require(
                encryption.kmsEncryptionConfig().isPresent()
                        != encryption.noEncryptionConfig().isPresent(),
                "EncryptionConfiguration must have exactly one of NoEncryptionConfig and KMSEncryptionConfig");
        return new Bucket(
                buckets.asRole(settings.roleArn(), stream.scope()),
                new ObjectNames(settings, stream.name(), version),
                settings.compression(),
                encryption
                        .kmsEncryptionConfig()
                        .map(BucketSettings.Kms::awsKmsKeyArn)
                        .orElse(null));
    }

    /** Throws AWS's error unless the bucket can hold its keys. It need not exist yet. */
    public void verify() {
        verify(compression.extension());
    }

    public void verify(String extension) {
        buckets.expect(names.check(extension, buckets));
    }

    public Optional<String> validatePartition(String partition, String extension) {
        return names.validatePartition(partition, extension, buckets);
    }

    /** Returns the bucket with the stream's compression. */
    public OutputBucket output() {
        return new OutputBucket(buckets, optionsWith(compression.contentEncoding()), compression);
    }

    /** Returns the bucket for bytes that must not be compressed. */
    public OutputBucket uncompressed(@Nullable String contentEncoding) {
        return new OutputBucket(buckets, optionsWith(contentEncoding), Compression.UNCOMPRESSED);
    }

    /** Names an object of the error output. The same seed gives the same key. */
    public ErrorOutput.ErrorObject errorsOf(String type, Instant time, String seed) {
        return new ErrorOutput.ErrorObject(names.ofErrors(type, time, seed, compression.extension()), type);
    }

    private WriteOptions optionsWith(@Nullable String contentEncoding) {
        return new WriteOptions(null, null, kmsKey, contentEncoding, "bucket-owner-full-control");
    }
}
