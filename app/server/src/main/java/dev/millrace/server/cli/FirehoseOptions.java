package dev.millrace.server.cli;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.firehose.model.FirehoseSettings;
import dev.millrace.server.DeliverySettings;
import dev.millrace.streams.KinesisSettings;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The settings of {@code millrace serve} that concern Firehose alone. */
final class FirehoseOptions {
    @Option(
            names = "--active-partition-quota",
            paramLabel = "N",
            description = "Active partitions of one Firehose stream (default: 500, or 5000 with --limits off).")
    private @Nullable Integer activePartitions;

    @Option(
            names = "--strict-log-sources",
            description = "Refuse direct puts to a Firehose stream that decompresses, as AWS does.")
    private boolean strictLogSources;

    /** Returns the settings. Invalid options throw IllegalArgumentException, with a message for the user. */
    FirehoseSettings settings(KinesisSettings kinesis, DeliverySettings delivery) {
        int most = FirehoseSettings.MAX_ACTIVE_PARTITIONS;
        int quota = requireNonNullElse(
                activePartitions, kinesis.limits().enforced() ? FirehoseSettings.DEFAULT_ACTIVE_PARTITIONS : most);
        if (quota < 1 || quota > most) {
            throw new IllegalArgumentException("--active-partition-quota must be from 1 to " + most + ", not " + quota);
        }
        return new FirehoseSettings(
                kinesis.limits(), kinesis.transitionTime(), delivery.longestWait(), quota, strictLogSources);
    }
}
