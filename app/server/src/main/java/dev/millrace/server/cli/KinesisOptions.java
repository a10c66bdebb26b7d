package dev.millrace.server.cli;

import dev.millrace.streams.KinesisSettings;
import dev.millrace.streams.capacity.CapacityModes;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.TransitionTime;
import dev.millrace.streams.limits.Limits;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The settings of {@code millrace serve} that decide how closely AWS's limits and delays are followed. */
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields.
final class KinesisOptions {
    private enum Enforcement {
        AWS,
        OFF
    }

    @Option(
            names = "--limits",
            paramLabel = "aws|off",
            defaultValue = "aws",
            description = "AWS's throughput limits and quotas, or none (default: aws).")
    private Enforcement limits;

    @Option(names = "--control-plane-rates", description = "Also enforce AWS's call rates on the control plane.")
    private boolean controlPlaneRates;

    @Option(
            names = "--shard-quota",
            paramLabel = "N",
            description = "Provisioned shards per account and region (default: 20000 or 1000, by region).")
    private @Nullable Integer shardQuota;

    @Option(
            names = "--on-demand-stream-quota",
            paramLabel = "N",
            description = "On-demand streams per account and region (default: 50).")
    private @Nullable Integer onDemandStreamQuota;

    @Option(
            names = "--on-demand-shard-quota",
            paramLabel = "N",
            description = "Shards that one on-demand stream may grow to (default: 10240 or 200, by region).")
    private @Nullable Integer onDemandShardQuota;

    @Option(
            names = "--creating-stream-quota",
            paramLabel = "N",
            description = "Streams in CREATING per account and region (default: 5).")
    private @Nullable Integer creatingStreamQuota;

    @Option(
            names = "--transition-seconds",
            paramLabel = "N",
            description = "How long CREATING, UPDATING and DELETING last (default: 0).")
    private int transitionSeconds;

    @Option(
            names = "--scaling-delay-seconds",
            paramLabel = "N",
            description = "How long after an on-demand shard turns hot it is split (default: 0).")
    private int scalingDelaySeconds;

    KinesisSettings settings() {
        return new KinesisSettings(
                new Limits(
                        limits == Enforcement.AWS,
                        controlPlaneRates,
                        quota("--shard-quota", shardQuota, 0, Limits.UNLIMITED),
                        quota("--on-demand-stream-quota", onDemandStreamQuota, 0, Limits.UNLIMITED),
                        quota(
                                "--on-demand-shard-quota",
                                onDemandShardQuota,
                                CapacityModes.MIN_ON_DEMAND_SHARDS,
                                DataStream.MAX_OPEN_SHARDS),
                        quota("--creating-stream-quota", creatingStreamQuota, 1, Limits.UNLIMITED)),
                new TransitionTime(seconds("--transition-seconds", transitionSeconds)),
                seconds("--scaling-delay-seconds", scalingDelaySeconds));
    }

    private @Nullable Integer quota(String flag, @Nullable Integer value, int least, int most) {
        if (value != null && limits == Enforcement.OFF) {
            throw new IllegalArgumentException(flag + " would have no effect with --limits off");
        }
        if (value != null && (value < least || value > most)) {
            throw new IllegalArgumentException(flag + " must be from " + least + " to " + most + ", not " + value);
        }
        return value;
    }

    private static Duration seconds(String flag, int value) {
        if (value < 0) {
            throw new IllegalArgumentException(flag + " must not be negative");
        }
        return Duration.ofSeconds(value);
    }
}
