package dev.millrace.acceptance.metrics;

import static dev.millrace.acceptance.harness.Refusals.assertThrottled;
import static dev.millrace.acceptance.harness.TestStream.entries;
import static dev.millrace.acceptance.harness.TestStream.shardId;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.model.KinesisException;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

class StreamMetricsTest {
    private final Server server = Server.frozen();
    private final TestStream stream = TestStream.create(server.kinesisInNewRegion(), 1);

    @Test
    void recordsAndCallsAreCountedByOperation() {
        stream.put("12345");
        stream.putAll(entries(3, 10));
        stream.readAll();

        String[] names = {
            "stream_incoming_records_total",
            "stream_incoming_bytes_total",
            "stream_call_seconds_count",
            "stream_successful_calls_total"
        };
        assertThat(metrics().with("operation", "PutRecord").each(names)).containsExactly(1.0, 8.0, 1.0, 1.0);
        assertThat(metrics().with("operation", "PutRecords").each(names)).containsExactly(3.0, 30.0, 1.0, 1.0);
        assertThat(metrics().each("stream_outgoing_records_total", "stream_outgoing_bytes_total"))
                .containsExactly(4.0, 38.0);
        assertThat(metrics().get("stream_call_seconds_sum")).isPositive();
    }

    @Test
    void iteratorAgeIsThatOfTheLastRecordPolledAndZeroOnceCaughtUp() {
        stream.put("old");
        server.advanceClock(Duration.ofMinutes(10));
        stream.put("new");
        assertThat(metrics().all("stream_iterator_age_seconds"))
                .as("before any poll")
                .isEmpty();

        String next = stream.kinesis()
                .getRecords(request -> request.shardIterator(stream.iterator(ShardIteratorType.TRIM_HORIZON))
                        .limit(1))
                .nextShardIterator();
        assertThat(metrics().get("stream_iterator_age_seconds")).isEqualTo(600);

        server.advanceClock(Duration.ofSeconds(70));
        next = stream.page(next).nextShardIterator();
        assertThat(metrics().get("stream_iterator_age_seconds")).isEqualTo(70);

        server.advanceClock(Duration.ofSeconds(70));
        stream.page(next);
        assertThat(metrics().get("stream_iterator_age_seconds")).isZero();
    }

    @Test
    void throttledWritesAreCountedByTheRecord() {
        stream.putAll(entries(500, 2));
        stream.putAll(entries(400, 2));

        assertThat(stream.putAll(entries(300, 2)).failedRecordCount()).isEqualTo(200);
        assertThat(stream.putAll(entries(5, 2)).failedRecordCount()).isEqualTo(5);
        assertThrottled(() -> stream.put("one more"));

        Metrics batches = metrics().with("operation", "PutRecords");
        assertThat(batches.each("stream_write_throttled_records_total", "stream_incoming_records_total"))
                .containsExactly(205.0, 1000.0);
        assertThat(batches.each("stream_call_seconds_count", "stream_successful_calls_total"))
                .containsExactly(4.0, 3.0);
        assertThat(metrics().with("operation", "PutRecord").get("stream_write_throttled_records_total"))
                .isEqualTo(1);
    }

    @Test
    void throttledReadsAreCountedByTheCall() {
        String iterator = stream.iterator(ShardIteratorType.LATEST);
        IntStream.range(0, 5).forEach(call -> stream.page(iterator));

        assertThrottled(() -> stream.page(iterator));
        assertThrottled(() -> stream.page(iterator));

        assertThat(metrics().each("stream_read_throttled_calls_total", "stream_successful_calls_total"))
                .containsExactly(2.0, 5.0);
    }

    @Test
    void injectedFaultsCountAsTheRealOnesDo() {
        try {
            inject("throttle");
            assertThrottled(() -> stream.put("x"));
            stream.putAll(entries(2, 2));
            inject("fail");
            assertThatThrownBy(() -> stream.put("x")).isInstanceOf(KinesisException.class);
            stream.putAll(entries(4, 2));
        } finally {
            server.raw().post("/_millrace/faults", "{\"rules\": []}").success();
        }

        assertThat(metrics().each("stream_write_throttled_records_total", "stream_write_failed_records_total"))
                .containsExactly(3.0, 5.0);
    }

    @Test
    void aShardHasOnlyTheMetricsThatEnhancedMonitoringNames() {
        stream.putAll(entries(500, 3000));
        String iterator = stream.iterator(ShardIteratorType.TRIM_HORIZON);
        server.advanceClock(Duration.ofSeconds(4));
        stream.page(iterator);
        stream.page(iterator);
        stream.page(iterator);
        assertThrottled(() -> stream.page(iterator));
        assertThat(metrics().text()).doesNotContain("millrace_shard_");

        stream.kinesis()
                .enableEnhancedMonitoring(
                        request -> request.streamName(stream.name()).shardLevelMetricsWithStrings("IncomingRecords"));
        assertThat(metrics().with("shard", shardId(0)).text()).hasLineCount(1).endsWith(" 349.0");

        stream.kinesis()
                .enableEnhancedMonitoring(
                        request -> request.streamName(stream.name()).shardLevelMetricsWithStrings("ALL"));
        assertThat(metrics()
                        .each(
                                "shard_incoming_bytes_total",
                                "shard_write_throttled_records_total",
                                "shard_outgoing_records_total",
                                "shard_outgoing_bytes_total",
                                "shard_read_throttled_calls_total",
                                "shard_iterator_age_seconds"))
                .containsExactly(349 * 3000.0, 151.0, 3 * 349.0, 3 * 349 * 3000.0, 1.0, 4.0);
    }

    @Test
    void aDeletedStreamLeavesNoSeriesAndItsSuccessorStartsAtZero() {
        stream.put("x");

        stream.delete();
        assertThat(metrics().text()).isEmpty();

        stream.create(request -> request.shardCount(1));
        assertThat(metrics().get("stream_incoming_records_total")).isZero();
    }

    private void inject(String effect) {
        server.raw()
                .post(
                        "/_millrace/faults",
                        Json.json(
                                        "{rules: [{effect: '%1$s', stream: '%2$s', operation: 'PutRecord'}, {effect: '%1$s', stream: '%2$s', perEntry: true}]}"
                                                .formatted(effect, stream.name()))
                                .toString())
                .success();
    }

    private Metrics metrics() {
        return Metrics.of(server).with("stream", stream.name());
    }
}
