package dev.millrace.firehose.model;

import java.time.Duration;
import java.util.Optional;

/**
 * One version of a Firehose stream's destination. This is a stored format.
 *
 * @param type what precedes "DestinationConfiguration" in the API, such as "ExtendedS3"
 * @param settings with every default filled in
 */
public record Configuration(long version, long updatedMillis, String type, Settings settings) {
    public <T extends Record> T as(Class<T> type) {
        return settings.as(type);
    }

    public DestinationSettings common() {
        return settings.as(DestinationSettings.class);
    }

    /** Returns the bucket for errors. For an S3 destination, that is the destination's own bucket. */
    public BucketSettings bucket() {
        return common().s3Configuration().orElseGet(() -> settings.as(BucketSettings.class));
    }

    /** Returns {@link #bucket} in the form that is stored. */
    public Settings bucketJson() {
        return common().s3Configuration().isPresent() ? settings.member("S3Configuration") : settings;
    }

    /** Returns the bucket for a copy of every source record, if one is kept, in the form that is stored. */
    public Optional<Settings> backup() {
        if (common().hasBackupBucket()) {
            return Optional.of(settings.member("S3BackupConfiguration"));
        }
        return common().s3BackupMode().startsWith("All") ? Optional.of(bucketJson()) : Optional.empty();
    }

    /** Returns the buffering hints. Redshift has none of its own, and uses those of its staging bucket. */
    public DestinationSettings.BufferingHints buffering() {
        return common().bufferingHints().orElseGet(() -> bucket().bufferingHints());
    }

    public Duration retryTime() {
        return common().retryOptions().duration();
    }
}
