package dev.millrace.acceptance.metrics;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertInUse;
import static dev.millrace.acceptance.harness.TestStream.entries;
import static dev.millrace.acceptance.harness.TestStream.shardId;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Subscriber;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.kinesis.model.StartingPosition;

class FanOutMetricsTest {
    private static final StartingPosition OLDEST = Subscriber.at(ShardIteratorType.TRIM_HORIZON);

    @Test
    void lagIsThatOfTheRecordsReachedUntilTheConsumerHasCaughtUp() {
        Server server = Server.frozen();
        TestStream stream = TestStream.create(server.kinesis(), 1);
        String consumer = stream.register("reader");
        for (int second = 0; second < 4; second++) {
            stream.putAll(entries(1, 1 << 20));
            server.advanceClock(Duration.ofSeconds(1));
        }
        server.advanceClock(Duration.ofSeconds(100));
        Supplier<Metrics> metrics =
                () -> Metrics.of(server).with("stream", stream.name()).with("consumer", "reader");
        assertThat(metrics.get().all("consumer_lag_seconds")).isEmpty();

        try (Subscriber subscriber = new Subscriber(server.subscribing(), consumer, shardId(0), OLDEST)) {
            // The consumer's limit of 2 MiB a second holds back the third record, which is 102 s old.
            subscriber.records(2);
            eventually().until(() -> metrics.get().get("consumer_lag_seconds") >= 102);
            assertInUse(() -> new Subscriber(server.subscribing(), consumer, shardId(0), OLDEST));

            server.advanceClock(Duration.ofSeconds(2));
            subscriber.records(2);
            eventually().until(() -> metrics.get().get("consumer_lag_seconds") == 0);
        }

        eventually().until(() -> metrics.get().get("consumer_subscriptions") == 0);
        assertThat(metrics.get().each("consumer_records_total", "consumer_bytes_total"))
                .containsExactly(4.0, 4.0 * (1 << 20));
        assertThat(metrics.get().all("consumer_subscribe_calls_total")).containsExactly(1.0, 1.0);
    }

    @Test
    void lagGoesOnRisingWhileAConsumerHasStoppedReading() throws IOException {
        Server server = Server.shared();
        TestStream stream = TestStream.create(server.kinesis(), 1);
        String consumer = stream.register("stalled");
        IntStream.range(0, 6).forEach(call -> stream.putAll(entries(8, 1 << 20)));
        Supplier<Metrics> metrics = () -> Metrics.of(server).with("stream", stream.name());

        try (InputStream unread = server.raw()
                .open(
                        "SubscribeToShard",
                        Map.of(
                                "ConsumerARN",
                                consumer,
                                "ShardId",
                                shardId(0),
                                "StartingPosition",
                                Map.of("Type", "TRIM_HORIZON")))) {
            assertThat(unread.read()).isNotNegative();
            eventually().until(() -> metrics.get().get("consumer_records_total") > 0);
            server.advanceClock(Duration.ofSeconds(100));
            assertThat(metrics.get().get("consumer_lag_seconds")).isGreaterThan(100);

            server.advanceClock(Duration.ofSeconds(50));
            assertThat(metrics.get().get("consumer_lag_seconds")).isGreaterThan(150);
            assertThat(metrics.get().get("consumer_records_total")).isLessThan(48);
        }
        stream.kinesis()
                .deleteStream(request -> request.streamName(stream.name()).enforceConsumerDeletion(true));
    }
}
