package dev.millrace.acceptance.labels;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Refusals;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.DisableEnhancedMonitoringResponse;
import software.amazon.awssdk.services.kinesis.model.EnableEnhancedMonitoringResponse;
import software.amazon.awssdk.services.kinesis.model.MetricsName;

class MonitoringTest {
    private final KinesisClient kinesis = Server.shared().kinesis();
    private final TestStream stream = TestStream.create(kinesis, 1);

    @Test
    void repliesListTheMetricsBeforeAndAfterAndAllMeansSeven() {
        EnableEnhancedMonitoringResponse one = enable(MetricsName.INCOMING_BYTES);
        EnableEnhancedMonitoringResponse all = enable(MetricsName.ALL);
        DisableEnhancedMonitoringResponse fewer = kinesis.disableEnhancedMonitoring(
                request -> request.streamARN(stream.arn()).shardLevelMetrics(MetricsName.INCOMING_BYTES));

        assertThat(one.currentShardLevelMetrics()).isEmpty();
        assertThat(all.currentShardLevelMetrics())
                .containsExactly(MetricsName.INCOMING_BYTES)
                .isEqualTo(one.desiredShardLevelMetrics());
        assertThat(all.desiredShardLevelMetrics())
                .hasSize(7)
                .doesNotContain(MetricsName.ALL)
                .isEqualTo(fewer.currentShardLevelMetrics());
        assertThat(fewer.desiredShardLevelMetrics())
                .hasSize(6)
                .doesNotContain(MetricsName.INCOMING_BYTES)
                .isEqualTo(stream.summary().enhancedMonitoring().get(0).shardLevelMetrics());
    }

    @Test
    void anUnknownMetricIsRefused() {
        Refusals.assertRefused(
                        "ValidationException",
                        () -> kinesis.enableEnhancedMonitoring(
                                request -> request.streamName(stream.name()).shardLevelMetricsWithStrings("Bytes")))
                .contains("IncomingBytes");
    }

    private EnableEnhancedMonitoringResponse enable(MetricsName name) {
        return kinesis.enableEnhancedMonitoring(
                request -> request.streamName(stream.name()).shardLevelMetrics(name));
    }
}
