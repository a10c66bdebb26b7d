package dev.millrace.acceptance.fanout;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertInUse;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static dev.millrace.acceptance.harness.Refusals.assertOverLimit;
import static dev.millrace.acceptance.harness.Subscriber.at;
import static dev.millrace.acceptance.harness.TestStream.entries;
import static dev.millrace.acceptance.harness.TestStream.shardId;
import static dev.millrace.acceptance.harness.TestStream.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static software.amazon.awssdk.services.kinesis.model.ShardIteratorType.AFTER_SEQUENCE_NUMBER;
import static software.amazon.awssdk.services.kinesis.model.ShardIteratorType.AT_SEQUENCE_NUMBER;
import static software.amazon.awssdk.services.kinesis.model.ShardIteratorType.AT_TIMESTAMP;
import static software.amazon.awssdk.services.kinesis.model.ShardIteratorType.LATEST;
import static software.amazon.awssdk.services.kinesis.model.ShardIteratorType.TRIM_HORIZON;

import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.HashSpace;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Subscriber;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.kinesis.model.ChildShard;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.ResourceInUseException;
import software.amazon.awssdk.services.kinesis.model.ResourceNotFoundException;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.kinesis.model.StartingPosition;
import software.amazon.awssdk.services.kinesis.model.SubscribeToShardEvent;

/** The clock stands still, so an event that arrives was pushed by a commit and not found by a timer. */
@Tag("store")
class SubscribeTest {
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final Server server = Server.frozen();
    private final TestStream stream = TestStream.create(server.kinesisWithoutRetries(), 1);
    private final String consumer = stream.register("app");

    @AfterEach
    void endSubscriptions() {
        server.advanceClock(Duration.ofMinutes(5));
    }

    @Test
    void oneEventComesAtOnceAndThenEachRecordAsItIsCommitted() {
        stream.put("earlier");
        Subscriber subscriber = subscribe(at(LATEST));
        assertThat(subscriber.next().records()).isEmpty();

        for (String text : List.of("één", "", "three")) {
            String number = stream.put(text).sequenceNumber();
            SubscribeToShardEvent event = subscriber.next();

            assertThat(event.records())
                    .containsExactly(Record.builder()
                            .sequenceNumber(number)
                            .partitionKey("key")
                            .data(SdkBytes.fromUtf8String(text))
                            .approximateArrivalTimestamp(server.now())
                            .build());
            assertThat(event.millisBehindLatest()).isZero();
        }
    }

    @Test
    void everyStartingPositionWorks() {
        stream.put("one");
        Instant later = server.advanceClock(SECOND);
        String two = stream.put("two").sequenceNumber();
        stream.put("three");

        assertThat(firstTexts(at(TRIM_HORIZON))).containsExactly("one", "two", "three");
        assertThat(firstTexts(at(AT_SEQUENCE_NUMBER, two))).containsExactly("two", "three");
        assertThat(firstTexts(at(AFTER_SEQUENCE_NUMBER, two))).containsExactly("three");
        assertThat(firstTexts(StartingPosition.builder()
                        .type(AT_TIMESTAMP)
                        .timestamp(later)
                        .build()))
                .containsExactly("two", "three");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aContinuationNumberResumesWithNoGapOrRepeatHoweverItIsUsed(int recordsBefore) {
        IntStream.range(0, recordsBefore).forEach(index -> stream.put("seen"));
        String continuation = subscribe(at(TRIM_HORIZON)).next().continuationSequenceNumber();
        stream.put("unseen");

        for (ShardIteratorType type : List.of(AT_SEQUENCE_NUMBER, AFTER_SEQUENCE_NUMBER)) {
            assertThat(firstTexts(at(type, continuation))).containsExactly("unseen");
            assertThat(texts(stream.readFrom(
                            stream.iterator(type, request -> request.startingSequenceNumber(continuation)))))
                    .containsExactly("unseen");
        }
    }

    @Test
    void anIdleShardSendsAHeartbeatEachSecondWithANumberThatAdvances() {
        Subscriber subscriber = subscribe(at(LATEST));
        BigInteger first = new BigInteger(subscriber.next().continuationSequenceNumber());

        server.advanceClock(SECOND);
        SubscribeToShardEvent heartbeat = subscriber.next();

        assertThat(heartbeat.records()).isEmpty();
        assertThat(new BigInteger(heartbeat.continuationSequenceNumber())).isGreaterThan(first);
    }

    @Test
    void heartbeatsNeedNoJumpOfTheClock() {
        Server running = Server.shared();
        String arn = TestStream.create(running.kinesis(), 1).register("app");

        try (Subscriber subscriber = new Subscriber(running.subscribing(), arn, shardId(0), at(LATEST))) {
            assertThat(Stream.generate(subscriber::next).limit(3))
                    .map(SubscribeToShardEvent::continuationSequenceNumber)
                    .doesNotContainNull();
        }
    }

    @Test
    void aSubscriptionEndsCleanlyAfterFiveMinutesAndDoesNotLookLikeAShardsEnd() {
        Subscriber subscriber = subscribe(at(LATEST));
        server.advanceClock(Duration.ofSeconds(299));
        stream.put("in time");
        assertThat(subscriber.records(1)).hasSize(1);

        server.advanceClock(SECOND);

        assertThat(subscriber.untilEnd()).allMatch(event -> event.continuationSequenceNumber() != null);
    }

    @Test
    void theLastEventOfAShardHasChildrenAndNoContinuation() {
        Subscriber subscriber = subscribe(at(LATEST));
        stream.put("last");

        stream.split(0, HashSpace.MIDDLE);

        List<SubscribeToShardEvent> events = subscriber.untilEnd();
        SubscribeToShardEvent last = events.get(events.size() - 1);
        assertThat(events).flatMap(event -> texts(event.records())).containsExactly("last");
        assertThat(events)
                .filteredOn(event -> event.continuationSequenceNumber() == null || event.hasChildShards())
                .containsExactly(last);
        assertThat(last.continuationSequenceNumber()).isNull();
        assertThat(last.childShards()).map(ChildShard::shardId).containsExactly(shardId(1), shardId(2));
    }

    @Test
    void aClientResumesAndFollowsASplit() {
        Subscriber first = subscribe(at(LATEST));
        first.next();
        stream.put("pushed");
        String continuation = first.next().continuationSequenceNumber();
        server.advanceClock(Duration.ofMinutes(5));
        first.untilEnd();
        stream.put("while away");
        stream.split(0, HashSpace.MIDDLE);
        stream.put("in the child", request -> request.explicitHashKey("0"));

        SubscribeToShardEvent last =
                subscribe(at(AFTER_SEQUENCE_NUMBER, continuation)).next();
        Subscriber child = new Subscriber(
                server.subscribing(), consumer, last.childShards().get(0).shardId(), at(TRIM_HORIZON));

        assertThat(texts(last.records())).containsExactly("while away");
        assertThat(texts(child.next().records())).containsExactly("in the child");
    }

    @Test
    void aSecondSubscriptionIsRefusedForFiveSecondsAndThenTakesOver() {
        String message = "Another active subscription exists for this consumer: 000000000000:%s:%s:app"
                .formatted(stream.name(), shardId(0));
        Subscriber first = subscribe(at(LATEST));

        server.advanceClock(Duration.ofMillis(4999));
        assertInUse(() -> subscribe(at(LATEST))).isEqualTo(message);
        server.advanceClock(Duration.ofMillis(1));
        Subscriber second = subscribe(at(LATEST));

        assertThatThrownBy(first::untilEnd)
                .isInstanceOf(ResourceInUseException.class)
                .hasMessageContaining(message);
        stream.put("for the second");
        assertThat(texts(second.records(1))).containsExactly("for the second");
    }

    @Test
    void aClientThatHungUpMayComeBackOnceASecond() {
        subscribe(at(LATEST)).close();

        eventually().untilAsserted(() -> assertOverLimit(() -> subscribe(at(LATEST))));
        server.advanceClock(SECOND);
        assertThat(subscribe(at(LATEST)).next().records()).isEmpty();
    }

    @Test
    void eachConsumerGetsTwoMibASecondApartFromPollers() {
        for (int mebibytes = 0; mebibytes < 5; mebibytes++) {
            stream.putAll(entries(1, 1 << 20));
            server.advanceClock(SECOND);
        }
        assertThat(stream.readAll()).hasSize(5);
        Subscriber first = subscribe(at(TRIM_HORIZON));
        Subscriber other = new Subscriber(server.subscribing(), stream.register("other"), shardId(0), at(TRIM_HORIZON));
        Instant start = server.now();

        assertThat(first.records(2)).hasSize(2);
        assertThat(other.records(2)).hasSize(2);
        server.advanceClock(SECOND);

        // The lag of an event tells when it was sent.
        assertThat(Stream.generate(first::next).limit(2))
                .map(event ->
                        event.records().get(0).approximateArrivalTimestamp().plusMillis(event.millisBehindLatest()))
                .containsOnly(start.plus(SECOND));
    }

    @Test
    void deregisteringEndsASubscription() {
        Subscriber subscriber = subscribe(at(LATEST));

        stream.kinesis().deregisterStreamConsumer(request -> request.consumerARN(consumer));

        assertThatThrownBy(subscriber::untilEnd).isInstanceOf(ResourceNotFoundException.class);
        assertNotFound(() -> subscribe(at(LATEST)));
    }

    @Test
    void deletingTheStreamEndsASubscription() {
        Subscriber subscriber = subscribe(at(LATEST));

        stream.kinesis()
                .deleteStream(request -> request.streamName(stream.name()).enforceConsumerDeletion(true));

        assertThatThrownBy(subscriber::untilEnd).isInstanceOf(ResourceNotFoundException.class);
    }

    @Test
    void refusalsComeBeforeTheEventStream() {
        assertNotFound(() -> new Subscriber(server.subscribing(), consumer, shardId(1), at(LATEST)).close());
        assertInvalid(() -> subscribe(at(AT_SEQUENCE_NUMBER)));
        server.raw()
                .call(
                        "SubscribeToShard",
                        Encoding.JSON,
                        Map.of(
                                "ConsumerARN",
                                consumer,
                                "ShardId",
                                shardId(0),
                                "StartingPosition",
                                Map.of("Type", "LATEST"),
                                "DryRun",
                                true))
                .assertError(400, "DryRunOperationException");
    }

    private Subscriber subscribe(StartingPosition start) {
        return new Subscriber(server.subscribing(), consumer, shardId(0), start);
    }

    private List<String> firstTexts(StartingPosition start) {
        server.advanceClock(Duration.ofSeconds(5));
        return texts(subscribe(start).next().records());
    }
}
