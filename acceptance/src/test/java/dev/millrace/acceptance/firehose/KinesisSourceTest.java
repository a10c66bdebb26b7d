package dev.millrace.acceptance.firehose;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertThrottled;
import static dev.millrace.acceptance.harness.TestFirehose.processor;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Aggregates;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;
import software.amazon.awssdk.services.firehose.model.KinesisStreamSourceDescription;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

@Tag("store")
class KinesisSourceTest {
    private static final String DELIMITED = processors(processor("AppendDelimiterToRecord"));

    private final Lakehouse house = Lakehouse.Kind.LOCAL_BUCKETS.get();
    private final TestStream source = TestStream.create(house.server().kinesis(), 1);

    @Test
    void itStartsAtTheTipAndFollowsReshardsWithAnObjectForEachShard() {
        source.put("before");
        try (TestFirehose hose = TestFirehose.toS3(house, source, "")) {
            source.put("parent");
            source.split(0, BigInteger.TEN);
            source.put("low", request -> request.explicitHashKey("1"));
            source.put("high");
            source.merge(1, 2);
            source.put("merged");

            assertThat(hose.flush().bodies("data")).containsExactlyInAnyOrder("parent", "low", "high", "merged");
            assertThat(hose.describe().source().kinesisStreamSourceDescription())
                    .isEqualTo(KinesisStreamSourceDescription.builder()
                            .kinesisStreamARN(source.arn())
                            .roleARN(TestFirehose.ROLE)
                            .deliveryStartTimestamp(hose.describe().createTimestamp())
                            .build());
            assertInvalid(() -> hose.put("direct")).contains("not permitted on KinesisStreamAsSource");
        }
    }

    @Test
    void aggregatesAreUnpackedForTheFunctionAndTheBackupAndLargeRecordsPass() {
        TestFunction function = TestFunction.transforming(TestFunction::ok);
        house.server()
                .kinesis()
                .updateMaxRecordSize(request -> request.streamARN(source.arn()).maxRecordSizeInKiB(10_240));
        try (TestFirehose plain = TestFirehose.toS3(house, source, DELIMITED);
                TestFirehose hose = TestFirehose.toS3(
                        house, source, TestFirehose.BACKUP + ", " + processors(function.asProcessor()))) {
            String number = source.putAll(
                            List.of(TestStream.entry("outer", Aggregates.of("a".getBytes(UTF_8), "b".getBytes(UTF_8)))))
                    .records()
                    .get(0)
                    .sequenceNumber();
            hose.flush();
            String large = "x".repeat(5 << 20);
            source.put(large);
            hose.flush();

            JsonNode event = function.calls().get(0).document();
            assertThat(event.get("sourceKinesisStreamArn").asText()).isEqualTo(source.arn());
            assertThat(event.at("/records/1/kinesisRecordMetadata"))
                    .isEqualTo(json(
                            "{sequenceNumber: '%s', subsequenceNumber: 1, partitionKey: 'user-1', shardId: 'shardId-000000000000', approximateArrivalTimestamp: %s}"
                                    .formatted(number, event.at("/records/1/approximateArrivalTimestamp"))));
            assertThat(plain.bodies("data")).containsExactlyInAnyOrder("a\nb", large);
            assertThat(hose.bodies("backup")).containsExactlyInAnyOrder("ab", large);
            assertThat(hose.bodies("data")).containsExactly("ab");
            assertThat(hose.failures("processing-failed")).containsExactly(large + " Lambda.RequestTooLarge");
        }
    }

    @Test
    void itOutlivesItsSourceAndTakesUpOneOfTheSameName() {
        try (TestFirehose hose = TestFirehose.toS3(house, source, "")) {
            source.put("first");
            hose.flush();
            source.delete();
            hose.flush();
            assertThat(hose.describe().deliveryStreamStatus()).isEqualTo(DeliveryStreamStatus.ACTIVE);
            assertThat(house.server().log()).contains(hose.arn() + " Kinesis.ResourceNotFound");

            source.create(request -> request.shardCount(2)).put("second");

            assertThat(hose.flush().bodies("data")).containsExactlyInAnyOrder("first", "second");
        }
    }

    @Test
    void itTakesItsShareOfAShardsReadsAndWaitsWhenOthersHaveUsedThemUp() {
        Server server = Server.frozen();
        TestStream limited = TestStream.create(server.kinesisWithoutRetries(), 1);
        String iterator = limited.iterator(ShardIteratorType.TRIM_HORIZON);
        try (TestFirehose hose = TestFirehose.toS3(
                Lakehouse.local(server),
                limited,
                TestFirehose.BACKUP + ", BufferingHints: {SizeInMBs: 1, IntervalInSeconds: 0}")) {
            server.advanceClock(Duration.ofSeconds(1));
            IntStream.range(0, 3).forEach(call -> limited.page(iterator));
            assertThrottled(() -> limited.page(iterator));

            for (int second = 0; second < 6; second++) {
                server.advanceClock(Duration.ofSeconds(1));
                limited.put("x".repeat(1_000_000));
            }
            server.advanceClock(Duration.ofSeconds(10));
            assertThat(limited.page(iterator).records())
                    .as("three seconds' worth in one call")
                    .hasSize(6);
            server.advanceClock(Duration.ofSeconds(1));
            limited.put("late");
            server.now();
            assertThat(hose.bodies("data")).doesNotContain("late");

            server.advanceClock(Duration.ofSeconds(3));
            assertThat(hose.bodies("data")).contains("late");
        }
    }
}
