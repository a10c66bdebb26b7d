package dev.millrace.streams.catalog;

import dev.millrace.streams.naming.KinesisErrors;
import java.util.List;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.RecordDistributionStrategy;
import software.amazon.awssdk.services.kinesis.model.StreamMode;

/**
 * What the owner of a stream can choose, besides its shards. This is a stored format.
 *
 * @param warmMibps the fewest shards that an on-demand stream keeps; 0 if never set
 * @param shardMetrics the names that enhanced monitoring is on for
 */
public record StreamSettings(
        StreamMode mode,
        Retention retention,
        int maxRecordKib,
        RecordDistributionStrategy distribution,
        int warmMibps,
        List<String> shardMetrics,
        @Nullable Encryption encryption) {
    public static final int DEFAULT_MAX_RECORD_KIB = 1024;

    /**
     * The key that new records are encrypted under.
     *
     * @param keyId as the owner gave it. An alias is looked up for each put.
     * @param managed whether it is aws/kinesis
     */
    public record Encryption(String keyId, boolean managed) {}

    public boolean hasManagedKey() {
        return encryption != null && encryption.managed();
    }

    public boolean onDemand() {
        return mode == StreamMode.ON_DEMAND;
    }

    /** Whether the service chooses each record's shard, in place of the partition key. */
    public boolean placesRecords() {
        return distribution == RecordDistributionStrategy.AUTO;
    }

    public StreamSettings withCapacity(StreamMode newMode, int newWarmMibps) {
        return new StreamSettings(
                newMode, retention, maxRecordKib, distribution, newWarmMibps, shardMetrics, encryption);
    }

    public StreamSettings withRetention(Retention changed) {
        return new StreamSettings(mode, changed, maxRecordKib, distribution, warmMibps, shardMetrics, encryption);
    }

    public StreamSettings withMaxRecordKib(int changed) {
        return new StreamSettings(mode, retention, changed, distribution, warmMibps, shardMetrics, encryption);
    }

    public StreamSettings withDistribution(RecordDistributionStrategy changed) {
        if (changed == RecordDistributionStrategy.AUTO && !onDemand()) {
            throw KinesisErrors.invalidArgument(
                    "RecordDistributionStrategy AUTO is only supported in On-Demand StreamMode.");
        }
        return new StreamSettings(mode, retention, maxRecordKib, changed, warmMibps, shardMetrics, encryption);
    }

    public StreamSettings withShardMetrics(List<String> changed) {
        return new StreamSettings(mode, retention, maxRecordKib, distribution, warmMibps, changed, encryption);
    }

    public StreamSettings withEncryption(@Nullable Encryption changed) {
        return new StreamSettings(mode, retention, maxRecordKib, distribution, warmMibps, shardMetrics, changed);
    }
}
