package dev.millrace.firehose.destinations;

import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.LambdaOptions;
import dev.millrace.firehose.processing.Processors;

/** A type of destination. A new one needs a package that implements this, and a line in {@code DestinationTypes}. */
public interface DestinationType {
    /** What precedes "DestinationConfiguration", "DestinationUpdate" and "DestinationDescription" in the API. */
    String name();

    /** Fills in AWS's defaults. The caller fills in those of nested S3 configurations and of processors. */
    Settings completed(Settings given);

    default LambdaOptions.Defaults lambdaDefaults() {
        return LambdaOptions.Defaults.USUAL;
    }

    /** Removes the members that an update replaces without naming them. */
    default Settings beforeUpdate(Settings before, Settings changes) {
        return before;
    }

    /** Makes the destination, without contacting it. Throws AWS's error if the stream's settings break its rules. */
    Destination open(DeliveryStream stream, Processors processors);

    /** Throws AWS's error if this update is not allowed. One of the two configurations may be of another type. */
    default void checkChange(Configuration before, Configuration after) {}

    /**
     * Throws AWS's error if the stream names something that does not exist, and that {@code before} does not name. For a
     * new stream, {@code before} is empty. It may block.
     */
    default void verifyAdded(DeliveryStream stream, Settings before) {}

    /** Throws AWS's error if an update within one type turns the source backup off. */
    static void requireBackupKept(Configuration before, Configuration after) {
        FirehoseErrors.require(
                !before.type().equals(after.type())
                        || before.backup().isEmpty()
                        || after.backup().isPresent(),
                "S3BackupMode cannot be changed from " + before.common().s3BackupMode() + " to "
                        + after.common().s3BackupMode() + ".");
    }
}
