package dev.millrace.firehose.model;

import dev.millrace.delivery.spi.Compression;
import java.util.Locale;
import java.util.Optional;

/** An S3 configuration: the S3 destination itself, or the bucket for another destination's errors or backup. */
public record BucketSettings(
        String roleArn,
        String bucketArn,
        String prefix,
        String errorOutputPrefix,
        String customTimeZone,
        String fileExtension,
        String compressionFormat,
        DestinationSettings.BufferingHints bufferingHints,
        Encryption encryptionConfiguration,
        DestinationSettings.Logging cloudWatchLoggingOptions) {
    /** Valid settings have exactly one of the two. */
    public record Encryption(Optional<String> noEncryptionConfig, Optional<Kms> kmsEncryptionConfig) {}

    public record Kms(String awsKmsKeyArn) {}

    public Compression compression() {
        return Compression.valueOf(compressionFormat.toUpperCase(Locale.ROOT));
    }

    public String bucketName() {
        return bucketArn.substring(bucketArn.lastIndexOf(':') + 1);
    }
}
