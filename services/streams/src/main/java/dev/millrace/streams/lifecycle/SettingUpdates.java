package dev.millrace.streams.lifecycle;

import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.StreamSettings;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.naming.StreamArn;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import software.amazon.awssdk.services.kinesis.model.DisableEnhancedMonitoringRequest;
import software.amazon.awssdk.services.kinesis.model.DisableEnhancedMonitoringResponse;
import software.amazon.awssdk.services.kinesis.model.EnableEnhancedMonitoringRequest;
import software.amazon.awssdk.services.kinesis.model.EnableEnhancedMonitoringResponse;
import software.amazon.awssdk.services.kinesis.model.MetricsName;
import software.amazon.awssdk.services.kinesis.model.UpdateMaxRecordSizeRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamRecordDistributionStrategyRequest;

/** The operations that each change one plain setting of a stream. */
public final class SettingUpdates {
    private final Catalog catalog;
    private final Transitions transitions;

    public SettingUpdates(Catalog catalog, Transitions transitions) {
        this.catalog = catalog;
        this.transitions = transitions;
    }

    public void updateMaxRecordSize(StreamArn arn, UpdateMaxRecordSizeRequest request) {
        update(arn, settings -> settings.withMaxRecordKib(request.maxRecordSizeInKiB()));
    }

    /** Takes effect at once, without UPDATING. */
    public void updateDistribution(StreamArn arn, UpdateStreamRecordDistributionStrategyRequest request) {
        catalog.update(arn, (stream, transaction) -> {
            stream.requireActive();
            return stream.with(stream.settings().withDistribution(request.recordDistributionStrategy()));
        });
    }

    public EnableEnhancedMonitoringResponse enableMonitoring(StreamArn arn, EnableEnhancedMonitoringRequest request) {
        UnaryOperator<List<String>> change = enabled ->
                metrics(name -> enabled.contains(name.toString()) || names(request.shardLevelMetrics(), name));
        List<String> before = updateMetrics(arn, change);
        return EnableEnhancedMonitoringResponse.builder()
                .streamName(arn.name())
                .streamARN(arn.toString())
                .currentShardLevelMetricsWithStrings(before)
                .desiredShardLevelMetricsWithStrings(change.apply(before))
                .build();
    }

    public DisableEnhancedMonitoringResponse disableMonitoring(
            StreamArn arn, DisableEnhancedMonitoringRequest request) {
        UnaryOperator<List<String>> change = enabled ->
                metrics(name -> enabled.contains(name.toString()) && !names(request.shardLevelMetrics(), name));
        List<String> before = updateMetrics(arn, change);
        return DisableEnhancedMonitoringResponse.builder()
                .streamName(arn.name())
                .streamARN(arn.toString())
                .currentShardLevelMetricsWithStrings(before)
                .desiredShardLevelMetricsWithStrings(change.apply(before))
                .build();
    }

    private List<String> updateMetrics(StreamArn arn, UnaryOperator<List<String>> change) {
        return update(arn, settings -> settings.withShardMetrics(change.apply(settings.shardMetrics())))
                .shardMetrics();
    }

    /** Returns the settings as they were before. */
    private StreamSettings update(StreamArn arn, UnaryOperator<StreamSettings> change) {
        return transitions
                .update(arn, (stream, transaction) -> stream.with(change.apply(stream.settings())))
                .settings();
    }

    private static boolean names(List<MetricsName> requested, MetricsName name) {
        return requested.contains(name) || requested.contains(MetricsName.ALL);
    }

    private static List<String> metrics(Predicate<MetricsName> chosen) {
        return MetricsName.knownValues().stream()
                .filter(name -> name != MetricsName.ALL && chosen.test(name))
                .map(MetricsName::toString)
                .toList();
    }
}
