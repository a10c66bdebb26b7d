package dev.millrace.firehose.model;

import java.util.Set;

/** AWS's quotas that differ by region. */
public final class RegionalLimits {
    private static final Set<String> FASTEST = Set.of("us-east-1", "us-west-2", "eu-west-1");
    private static final Set<String> LARGE =
            Set.of("us-east-1", "us-east-2", "us-west-2", "eu-west-1", "ap-northeast-1");
    private static final Set<String> MEDIUM = Set.of(
            "ap-northeast-2",
            "ap-south-1",
            "ap-southeast-1",
            "ap-southeast-2",
            "ca-central-1",
            "eu-central-1",
            "eu-west-2",
            "us-gov-west-1");

    /** The Direct PUT quotas of one stream, per second. */
    public record Rates(int bytes, int requests, int records) {}

    private RegionalLimits() {}

    public static int streamsIn(String region) {
        return LARGE.contains(region) ? 5000 : MEDIUM.contains(region) ? 2000 : 500;
    }

    public static Rates ratesIn(String region) {
        return FASTEST.contains(region) ? new Rates(5 << 20, 2000, 500_000) : new Rates(1 << 20, 1000, 100_000);
    }
}
