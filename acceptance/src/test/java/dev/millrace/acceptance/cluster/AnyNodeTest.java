package dev.millrace.acceptance.cluster;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertInUse;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static dev.millrace.acceptance.harness.Refusals.assertThrottled;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Subscriber;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import software.amazon.awssdk.services.kinesis.model.ResourceInUseException;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.kinesis.model.SubscribeToShardEvent;

/** Two nodes with AWS's limits, on a clock that stands still. A client may turn to either at any call. */
@Tag("cluster")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("integration")
class AnyNodeTest {
    private Nodes nodes;
    private Server one;
    private Server other;

    @BeforeAll
    void start() {
        nodes = new Nodes(
                Kafka.shared(), launch -> launch.with("--limits", "aws").withFrozenClock());
        one = nodes.start();
        other = nodes.start();
    }

    @AfterAll
    void stop() {
        if (nodes != null) {
            nodes.close();
        }
    }

    @Test
    void streamsRecordsIteratorsAndPageTokensWorkThroughEither() {
        TestStream here = new TestStream(one.kinesisWithoutRetries(), TestStream.newName());
        TestStream there = here.via(other.kinesisWithoutRetries());
        here.kinesis().createStream(request -> request.streamName(here.name()).shardCount(1));
        there.put("first");
        String iterator = here.iterator(ShardIteratorType.LATEST);
        here.put("second");
        assertThat(TestStream.texts(there.readFrom(iterator))).containsExactly("second");

        there.scaleTo(2);
        assertThat(here.put("third").shardId()).isNotEqualTo(TestStream.shardId(0));
        assertThat(there.readTexts()).containsExactly("first", "second", "third");
        String token = here.kinesis()
                .listShards(request -> request.streamName(here.name()).maxResults(1))
                .nextToken();
        assertThat(there.kinesis()
                        .listShards(request -> request.nextToken(token))
                        .shards())
                .hasSize(2);

        here.kinesis().deleteStream(request -> request.streamName(here.name()));
        assertNotFound(() -> there.put("fourth"));
    }

    @Test
    void eachNodeHasItsOwnMetricsAndTheConsoleAddsThemUp() {
        TestStream stream = TestStream.create(one.kinesis(), 1);
        stream.putAll(TestStream.entries(300, 1000));
        stream.via(other.kinesis()).putAll(TestStream.entries(200, 1000));
        one.advanceClock(Duration.ofSeconds(1));

        JsonNode detail = other.raw()
                .get("/_millrace/console/stream?region=us-east-1&stream=" + stream.name())
                .success();

        assertThat(Stream.of(one, other)
                        .map(node ->
                                Metrics.of(node).with("stream", stream.name()).get("stream_incoming_records_total")))
                .containsExactly(300.0, 200.0);
        assertThat(detail.at("/stream/history/WRITTEN_RECORDS")
                        .valueStream()
                        .mapToLong(JsonNode::asLong)
                        .sum())
                .isEqualTo(500);
        assertThat(List.of(
                        detail.at("/traffic/0/records").asInt(),
                        detail.at("/keys/0/records").asInt()))
                .containsOnly(500);
        assertThat(one.raw().get("/_millrace/cost").success())
                .isEqualTo(other.raw().get("/_millrace/cost").success());
    }

    @Test
    void oneNodeReportsADeliverysFreshnessAndBothShowItsError() {
        TestStream stream = TestStream.create(one.kinesis(), 1);
        TestFunction function = TestFunction.replying(call -> TestFunction.thrown());
        String id = one.lambda()
                .createEventSourceMapping(request -> request.eventSourceArn(stream.arn())
                        .functionName(function.name())
                        .startingPosition("TRIM_HORIZON"))
                .uuid();
        stream.put("x");
        one.advanceClock(Duration.ofSeconds(100));

        assertThat(Stream.of(one, other)
                        .flatMap(node -> Metrics.of(node).with("name", id).all("delivery_freshness_seconds").stream()))
                .containsExactly(100.0);
        assertThat(List.of(one, other))
                .allSatisfy(node -> assertThat(node.raw()
                                .get("/_millrace/console/deliveries?id=" + id)
                                .success()
                                .at("/deliveries/0/trouble/reason")
                                .asText())
                        .contains("Function call failed"));
        one.lambda().deleteEventSourceMapping(request -> request.uuid(id));
    }

    @Test
    void aSettingAppliesOnEveryNodeAtOnceAndTheLargestRecordFits() {
        TestStream here = TestStream.create(one.kinesisWithoutRetries(), 1);
        String largest = "x".repeat(10 << 20);

        here.kinesis()
                .updateMaxRecordSize(request -> request.streamARN(here.arn()).maxRecordSizeInKiB(10_240));
        here.via(other.kinesisWithoutRetries()).put(largest);

        assertThat(here.readTexts().equals(List.of(largest))).isTrue();
    }

    @Test
    void aSubscriptionIsTakenOverOnAnotherNodeAndGoesOnFromItsPosition() {
        TestStream stream = TestStream.create(one.kinesis(), 1);
        String consumer = stream.register("reader");
        try (Subscriber first = new Subscriber(
                one.subscribing(), consumer, TestStream.shardId(0), Subscriber.at(ShardIteratorType.LATEST))) {
            stream.via(other.kinesis()).put("before");
            SubscribeToShardEvent event =
                    eventually().until(first::next, next -> !next.records().isEmpty());
            Supplier<Subscriber> resumed = () -> new Subscriber(
                    other.subscribing(),
                    consumer,
                    TestStream.shardId(0),
                    Subscriber.at(ShardIteratorType.AFTER_SEQUENCE_NUMBER, event.continuationSequenceNumber()));
            awaitNews();
            assertInUse(resumed::get);

            one.advanceClock(Duration.ofSeconds(5));
            try (Subscriber second = resumed.get()) {
                assertThatThrownBy(first::untilEnd).isInstanceOf(ResourceInUseException.class);
                stream.put("after");
                assertThat(TestStream.texts(second.records(1))).containsExactly("after");
            }
        }
    }

    @Test
    void aShardsRateHoldsAcrossNodesAndOnlyItsBurstIsHadOnEach() {
        TestStream here = TestStream.create(one.kinesis(), 1);
        TestStream there = here.via(other.kinesis());
        int admitted = 0;

        for (int second = 0; second < 10; second++) {
            for (TestStream node : List.of(here, there, here, there, here, there)) {
                admitted += 500 - node.putAll(TestStream.entries(500, 10)).failedRecordCount();
            }
            other.advanceClock(Duration.ofSeconds(1));
        }

        assertThat(admitted).isBetween(9_000, 12_000);
    }

    @Test
    void scalingSeesTrafficThatNeitherNodeAloneWouldScaleFor() {
        TestStream here = TestStream.createOnDemand(one.kinesis());

        for (int second = 0; second < 70 && here.summary().openShardCount() == 4; second++) {
            here.putAll(TestStream.entries(400, 2));
            here.via(other.kinesis()).putAll(TestStream.entries(400, 2));
            one.advanceClock(Duration.ofSeconds(1));
        }

        eventually().until(() -> here.summary().openShardCount() > 4);
    }

    @Test
    void theClockAndTheFaultRulesAreEveryNodes() {
        TestStream here = TestStream.create(one.kinesisWithoutRetries(), 1);
        TestStream there = here.via(other.kinesisWithoutRetries());
        String iterator = here.iterator(ShardIteratorType.LATEST);

        one.advanceClock(Duration.ofMinutes(6));
        one.raw()
                .post(
                        "/_millrace/faults",
                        "{\"rules\": [{\"stream\": \"" + here.name()
                                + "\", \"effect\": \"throttle\", \"operation\": \"PutRecord\"}]}")
                .success();

        assertRefused("ExpiredIteratorException", () -> there.page(iterator));
        assertThrottled(() -> there.put("x"));
        assertThrottled(() -> here.put("x"));
        assertThat(other.raw().get("/_millrace/faults").success().get("hits")).hasToString("[2]");
    }

    @Test
    void partitionsDoNotPileUpAsShardsComeAndGo() {
        try (Nodes own = new Nodes(Kafka.shared(), launch -> launch)) {
            TestStream stream = TestStream.create(own.start().kinesis(), 2);

            Stream.of(3, 2, 3, 2, 3).forEach(stream::scaleTo);

            assertThat(stream.shards()).hasSizeGreaterThan(20);
            assertThat(Kafka.shared().tool("TopicCommand", "--describe", "--topic", own.prefix() + ".log.*"))
                    .contains("PartitionCount: 3\t");
        }
    }

    @Test
    void localBucketsAreWarnedOfAndTakeNoChannel() {
        ChannelRequest request = ChannelRequest.toObjects(TestStream.createOnDemand(one.kinesis()));

        assertThat(one.log()).contains("A cluster needs --s3-endpoint", "The replication factor is 1");
        assertRefused("ValidationException", () -> request.submit(Lakehouse.local(one)))
                .contains("--s3-endpoint");
    }

    @Test
    void localBucketsTakeNoFirehoseStream() {
        assertRefused("InvalidArgumentException", () -> TestFirehose.toS3(Lakehouse.local(one), ""))
                .contains("--s3-endpoint");
    }

    @Test
    void aClusterWithAnotherPrefixSharesTheBrokersAndNothingElse() {
        TestStream.create(one.kinesis(), 1);

        try (Nodes neighbours = new Nodes(Kafka.shared(), launch -> launch)) {
            assertThat(neighbours.start().kinesis().listStreams().streamNames()).isEmpty();
        }
    }

    /** The question behind this call follows the node's earlier news through Kafka. */
    private void awaitNews() {
        one.raw().get("/_millrace/faults").success();
    }
}
