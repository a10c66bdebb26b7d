package dev.millrace.firehose.model;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import software.amazon.awssdk.services.firehose.model.ProcessingConfiguration;

/** The members that several types of destination have. Each type has a record of its own for the rest. */
public record DestinationSettings(
        String roleArn,
        Optional<BufferingHints> bufferingHints,
        RetryOptions retryOptions,
        String s3BackupMode,
        Optional<BucketSettings> s3Configuration,
        Optional<BucketSettings> s3BackupConfiguration,
        Optional<ProcessingConfiguration> processingConfiguration,
        SecretsManager secretsManagerConfiguration,
        Logging cloudWatchLoggingOptions) {
    public record BufferingHints(int sizeInMBs, int intervalInSeconds) {
        public long bytes() {
            return (long) sizeInMBs << 20;
        }

        public Duration interval() {
            return Duration.ofSeconds(intervalInSeconds);
        }
    }

    public record RetryOptions(int durationInSeconds) {
        public Duration duration() {
            return Duration.ofSeconds(durationInSeconds);
        }
    }

    public record SecretsManager(boolean enabled, String secretArn, Optional<String> roleArn) {}

    public record Logging(boolean enabled, String logGroupName, String logStreamName) {}

    /** Returns the role that calls the destination. A destination that names none uses its bucket's. */
    public String role() {
        return roleArn.isEmpty() ? s3Configuration.map(BucketSettings::roleArn).orElse("") : roleArn;
    }

    /** Returns the nested S3 configurations. */
    public List<BucketSettings> buckets() {
        return Stream.concat(s3Configuration.stream(), s3BackupConfiguration.stream())
                .toList();
    }

    /** Whether the backup is on and goes to S3BackupConfiguration. Other modes back up to S3Configuration. */
    public boolean hasBackupBucket() {
        return s3BackupMode.equals("Enabled");
    }
}
