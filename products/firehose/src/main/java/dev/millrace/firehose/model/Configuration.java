package dev.millrace.firehose.model;

import java.util.Optional;

/**
 * One version of a Firehose stream's destination, and what all kinds of destination have in common. This is a stored
 * format.
 *
 * @param type what precedes "DestinationConfiguration" in the API, such as "ExtendedS3"
 * @param settings with every default filled in
 */
public record Configuration(long version, long updatedMillis, String type, Settings settings) {
    /** Returns the role that reaches the destination. */
    public static String roleOf(Settings settings) {
        return settings.has("RoleARN") ? settings.text("RoleARN") : settings.text("S3Configuration", "RoleARN");
    }

    /** The members that name the bucket for errors, which for S3 itself are those of the destination. */
    public Settings bucket() {
        return settings.has("S3Configuration") ? settings.member("S3Configuration") : settings;
    }

    /** Returns the bucket for a copy of every source record, if one is kept. */
    public Optional<Settings> backup() {
        String mode = settings.text("S3BackupMode");
        if (mode.equals("Enabled")) {
            return Optional.of(settings.member("S3BackupConfiguration"));
        }
        return mode.startsWith("All") ? Optional.of(bucket()) : Optional.empty();
    }

    /** The members that hold the destination's BufferingHints. Redshift has none but those of its staging bucket. */
    public Settings buffered() {
        return settings.has("BufferingHints") ? settings : bucket();
    }
}
