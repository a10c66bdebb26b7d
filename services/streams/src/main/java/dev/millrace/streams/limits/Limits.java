package dev.millrace.streams.limits;

import dev.millrace.base.Scope;
import dev.millrace.streams.catalog.DataStream;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which of AWS's limits hold, and the quotas of each account in each region. A null quota is AWS's default.
 *
 * @param enforced whether throughput limits and count quotas hold. Size limits always do.
 * @param controlPlaneRates whether the call rates of the control plane hold, which parallel tests soon exceed
 */
public record Limits(
        boolean enforced,
        boolean controlPlaneRates,
        @Nullable Integer shardQuota,
        @Nullable Integer onDemandStreamQuota,
        @Nullable Integer onDemandShardQuota,
        @Nullable Integer creatingStreamQuota) {
    public static final Limits AWS = new Limits(true, false, null, null, null, null);

    /** The most that DescribeLimits can report, which stands for no limit. */
    public static final int UNLIMITED = 1_000_000;

    private static final Set<String> LARGE_REGIONS = Set.of("us-east-1", "us-west-2", "eu-west-1");
    private static final int MAX_ON_DEMAND_SHARDS = 10_240;

    /** Open shards of provisioned streams. */
    int shards(Scope scope) {
        return quota(shardQuota, LARGE_REGIONS.contains(scope.region()) ? 20_000 : 1000);
    }

    int onDemandStreams() {
        return quota(onDemandStreamQuota, 50);
    }

    /** Open shards of one on-demand stream, and so its MiB/s. */
    public int onDemandShards(Scope scope) {
        int awsDefault = LARGE_REGIONS.contains(scope.region()) ? MAX_ON_DEMAND_SHARDS : 200;
        return Math.min(DataStream.MAX_OPEN_SHARDS, quota(onDemandShardQuota, awsDefault));
    }

    int creatingStreams() {
        return quota(creatingStreamQuota, 5);
    }

    /** Returns a limit of AWS's that has no setting, or no limit. */
    public int fixed(int awsLimit) {
        return quota(null, awsLimit);
    }

    private int quota(@Nullable Integer configured, int awsDefault) {
        return enforced ? Objects.requireNonNullElse(configured, awsDefault) : UNLIMITED;
    }
}
