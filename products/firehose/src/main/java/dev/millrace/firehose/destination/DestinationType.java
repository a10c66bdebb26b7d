package dev.millrace.firehose.destination;

import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.LambdaOptions;
import dev.millrace.firehose.processing.Processors;

/** A kind of destination. Adding one takes this, a {@link Destination}, and a line in {@code FirehoseService}. */
public interface DestinationType {
    /** What precedes "DestinationConfiguration", "DestinationUpdate" and "DestinationDescription" in the API. */
    String name();

    /** Fills in AWS's defaults. Those of the S3 configurations inside it, and of the processors, are not its concern. */
    Settings completed(Settings given);

    default LambdaOptions.Defaults lambdaDefaults() {
        return LambdaOptions.Defaults.USUAL;
    }

    /** Removes what an update replaces although it does not name it. */
    default Settings beforeUpdate(Settings before, Settings changes) {
        return before;
    }

    /** Makes the destination, without contacting it. Throws AWS's error if the stream's settings break its rules. */
    Destination open(DeliveryStream stream, Processors processors);

    /** Throws AWS's error if an update may not do this. Either may be of another type. */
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
