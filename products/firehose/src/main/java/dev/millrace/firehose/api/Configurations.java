package dev.millrace.firehose.api;

import com.fasterxml.jackson.core.JsonPointer;
import dev.millrace.firehose.destinations.DestinationType;
import dev.millrace.firehose.destinations.s3.S3Type;
import dev.millrace.firehose.model.BucketSettings;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DestinationSettings;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.FirehoseModel;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.output.Bucket;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.firehose.running.DeliveryPlanner;
import dev.millrace.wire.model.Shapes;
import java.util.List;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.firehose.model.CreateDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.UpdateDestinationRequest;

/**
 * Makes the stored configuration of a destination from a request to create or to update it.
 *
 * @param reset the members that an update first removes, so that they get their defaults
 */
public record Configurations(DeliveryPlanner planner, List<JsonPointer> reset) {
    private static final List<String> BUCKETS = List.of("S3Configuration", "S3BackupConfiguration");
    private static final int MIN_BACKUP_SECONDS = 60;

    private record Given(String type, Settings settings) {}

    Configuration created(CreateDeliveryStreamRequest request, long nowMillis) {
        Given given = destinationOf(request, "DestinationConfiguration");
        return new Configuration(1, nowMillis, given.type(), completed(given.type(), given.settings()));
    }

    /**
     * Merges an update of the same type member by member. An update of another type replaces the destination. Returns
     * {@code before} if nothing changes.
     */
    Configuration updated(Configuration before, UpdateDestinationRequest request, long nowMillis) {
        Given given = destinationOf(request, "DestinationUpdate");
        Settings changes = given.settings();
        Settings merged = changes;
        if (given.type().equals(before.type())) {
            Settings kept = planner.typeNamed(before.type())
                    .beforeUpdate(before.settings().without(reset), changes);
            merged = Processors.beforeUpdate(kept, changes).updatedBy(changes);
        }
        // All members of an update are optional, so required members are checked on the merged settings.
        Settings asCreation = Settings.EMPTY
                .withText("DeliveryStreamName", "any")
                .with(given.type() + "DestinationConfiguration", merged);
        Shapes.fromJson(asCreation.toJson(), CreateDeliveryStreamRequest::builder, FirehoseModel.CONSTRAINTS);
        Configuration after =
                new Configuration(before.version() + 1, nowMillis, given.type(), completed(given.type(), merged));
        FirehoseErrors.require(
                !before.common().hasBackupBucket()
                        || !after.type().equals(before.type())
                        || after.backup().isPresent(),
                "Disabling S3 backup is not currently supported.");
        planner.typeNamed(before.type()).checkChange(before, after);
        planner.typeNamed(after.type()).checkChange(before, after);
        return after.type().equals(before.type()) && after.settings().equals(before.settings()) ? before : after;
    }

    private Settings completed(String typeName, Settings given) {
        DestinationType type = planner.typeNamed(typeName);
        Settings settings = type.completed(given);
        for (String bucket : BUCKETS) {
            settings = settings.withDefaultsOf(bucket, Bucket.DEFAULTS);
        }
        DestinationSettings common = settings.as(DestinationSettings.class);
        if (common.hasBackupBucket()) {
            BucketSettings backup = common.s3BackupConfiguration()
                    .orElseThrow(() ->
                            FirehoseErrors.invalid("S3BackupConfiguration is required when S3BackupMode is Enabled."));
            FirehoseErrors.require(
                    backup.bufferingHints().intervalInSeconds() >= MIN_BACKUP_SECONDS,
                    "BufferingHints.IntervalInSeconds must be at least 60 seconds in S3BackupConfiguration.");
        }
        return Processors.completed(settings, type.lambdaDefaults());
    }

    private static Given destinationOf(SdkPojo request, String suffix) {
        List<String> members = Shapes.membersSet(request).stream()
                .filter(member -> member.endsWith(suffix))
                .toList();
        FirehoseErrors.require(
                members.size() == 1, "Exactly one destination configuration is supported for a Firehose");
        String type = members.get(0).substring(0, members.get(0).length() - suffix.length());
        Settings settings = Settings.of(request)
                .member(members.get(0))
                .renaming("S3Update", "S3Configuration")
                .renaming("S3BackupUpdate", "S3BackupConfiguration");
        requireWholeHints(settings);
        BUCKETS.forEach(bucket -> requireWholeHints(settings.member(bucket)));
        return new Given(type.equals("S3") ? S3Type.NAME : type, settings);
    }

    private static void requireWholeHints(Settings settings) {
        Settings hints = settings.member("BufferingHints");
        FirehoseErrors.require(
                hints.has("SizeInMBs") == hints.has("IntervalInSeconds"),
                "BufferingHints must have both SizeInMBs and IntervalInSeconds, or neither.");
    }
}
