package dev.millrace.acceptance.capacity;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static dev.millrace.acceptance.harness.Refusals.assertOverLimit;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static dev.millrace.acceptance.harness.TestStream.shardId;
import static dev.millrace.acceptance.harness.TestStream.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.acceptance.harness.HashSpace;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.ChildShard;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.SequenceNumberRange;
import software.amazon.awssdk.services.kinesis.model.Shard;
import software.amazon.awssdk.services.kinesis.model.ShardFilter;
import software.amazon.awssdk.services.kinesis.model.ShardFilterType;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.kinesis.model.UpdateShardCountResponse;

@Tag("store")
class ReshardingTest {
    private final Server server = Server.frozen();
    private final KinesisClient kinesis = server.kinesisInNewRegion();

    @Test
    void aSplitClosesTheParentAndGivesTheLowerChildTheLowerId() {
        TestStream stream = TestStream.create(kinesis, 1);

        stream.split(0, BigInteger.TEN);

        assertThat(stream.shards())
                .extracting(
                        Shard::shardId,
                        Shard::parentShardId,
                        Shard::adjacentParentShardId,
                        HashSpace::firstKey,
                        ReshardingTest::isClosed)
                .containsExactly(
                        tuple(shardId(0), null, null, BigInteger.ZERO, true),
                        tuple(shardId(1), shardId(0), null, BigInteger.ZERO, false),
                        tuple(shardId(2), shardId(0), null, BigInteger.TEN, false));
        assertThat(stream.summary().openShardCount()).isEqualTo(2);
        assertThat(stream.put("low", request -> request.explicitHashKey("9")).shardId())
                .isEqualTo(shardId(1));
        assertThat(stream.put("high", request -> request.explicitHashKey("10")).shardId())
                .isEqualTo(shardId(2));
    }

    @Test
    void aMergeTakesTheLowerShardFirstAndNamesItsParentsSo() {
        TestStream stream = TestStream.create(kinesis, 2);

        assertInvalid(() -> stream.merge(1, 0))
                .startsWith("Shards " + shardId(1) + " and " + shardId(0) + " in stream")
                .endsWith("are not an adjacent pair of shards eligible for merging");
        stream.merge(0, 1);

        assertThat(stream.openShards())
                .extracting(Shard::shardId, Shard::parentShardId, Shard::adjacentParentShardId)
                .containsExactly(tuple(shardId(2), shardId(0), shardId(1)));
        assertThat(HashSpace.firstKeys(stream.openShards())).hasSize(1);
    }

    @Test
    void onlyTheLastPageOfAClosedShardHasChildrenAndNoIterator() {
        TestStream stream = TestStream.create(kinesis, 1);
        stream.put("one");
        stream.put("two");
        String iterator = stream.iterator(ShardIteratorType.TRIM_HORIZON);
        stream.split(0, HashSpace.MIDDLE);

        GetRecordsResponse first =
                kinesis.getRecords(request -> request.shardIterator(iterator).limit(1));
        GetRecordsResponse last = stream.page(first.nextShardIterator());

        assertThat(first.hasChildShards()).isFalse();
        assertThat(texts(last.records())).containsExactly("two");
        assertThat(last.nextShardIterator()).isNull();
        assertThat(last.childShards())
                .isEqualTo(stream.openShards().stream()
                        .map(child -> ChildShard.builder()
                                .shardId(child.shardId())
                                .parentShards(shardId(0))
                                .hashKeyRange(child.hashKeyRange())
                                .build())
                        .toList());
    }

    @Test
    void oneCallFromLatestFindsTheChildOfAClosedShardAsTheKclExpects() {
        TestStream stream = TestStream.create(kinesis, 2);
        stream.put("old", request -> request.explicitHashKey("0"));
        stream.merge(0, 1);

        GetRecordsResponse page = stream.page(stream.iterator(ShardIteratorType.LATEST));

        assertThat(page.records()).isEmpty();
        assertThat(page.nextShardIterator()).isNull();
        assertThat(page.childShards()).flatMap(ChildShard::parentShards).containsExactly(shardId(0), shardId(1));
    }

    @Test
    void numbersRiseFromParentToChildWithinOneSecond() {
        TestStream stream = TestStream.create(kinesis, 1);
        String before =
                stream.put("before", request -> request.explicitHashKey("0")).sequenceNumber();
        stream.split(0, HashSpace.MIDDLE);
        String after =
                stream.put("after", request -> request.explicitHashKey("0")).sequenceNumber();

        SequenceNumberRange parent = stream.shards().get(0).sequenceNumberRange();
        SequenceNumberRange child = stream.shards().get(1).sequenceNumberRange();
        assertThat(Stream.of(
                                parent.startingSequenceNumber(),
                                before,
                                parent.endingSequenceNumber(),
                                child.startingSequenceNumber(),
                                after)
                        .map(BigInteger::new))
                .isSorted()
                .doesNotHaveDuplicates();
        assertThat(stream.page(stream.iterator(
                                ShardIteratorType.AT_SEQUENCE_NUMBER,
                                request -> request.startingSequenceNumber(parent.endingSequenceNumber())))
                        .childShards())
                .hasSize(2);
    }

    @Test
    void aSplitMustLieWellInsideItsShard() {
        TestStream stream = TestStream.create(kinesis, 2);
        BigInteger last = HashSpace.MIDDLE.subtract(BigInteger.ONE);

        for (BigInteger key : List.of(BigInteger.ZERO, BigInteger.ONE, last, HashSpace.SIZE)) {
            assertInvalid(() -> stream.split(0, key))
                    .isEqualTo(
                            "NewStartingHashKey %s used in SplitShard() on shard %s in stream %s is not both greater than one plus the shard's StartingHashKey 0 and less than the shard's EndingHashKey %s.",
                            key, shardId(0), stream.inAccount(), last);
        }
    }

    @Test
    void onlyOpenNeighboursMerge() {
        TestStream stream = TestStream.create(kinesis, 3);

        assertInvalid(() -> stream.merge(0, 2))
                .isEqualTo(
                        "Shards %s and %s in stream %s are not an adjacent pair of shards eligible for merging",
                        shardId(0), shardId(2), stream.inAccount());
        assertInvalid(() -> stream.merge(1, 1)).contains("not an adjacent pair");
        assertNotFound(() -> stream.merge(2, 3))
                .isEqualTo("Could not find shard %s in stream %s.", shardId(3), stream.inAccount());
        stream.merge(0, 1);
        assertInvalid(() -> stream.merge(1, 2))
                .isEqualTo(
                        "Shard %s in stream %s has already been merged or split, and thus is not eligible for merging or splitting.",
                        shardId(1), stream.inAccount());
    }

    @Test
    void anOnDemandStreamIsNotReshardedByHand() {
        TestStream stream = TestStream.createOnDemand(kinesis);
        String message = "Request is invalid. Stream " + stream.inAccount() + " is in On-Demand mode.";

        assertRefused("ValidationException", () -> stream.split(0, BigInteger.TEN))
                .isEqualTo(message);
        assertRefused("ValidationException", () -> stream.merge(0, 1)).isEqualTo(message);
        assertRefused("ValidationException", () -> stream.scaleTo(8)).isEqualTo(message);
    }

    @ParameterizedTest
    @CsvSource({"2, 4, 6", "4, 2, 6", "4, 5, 15", "3, 3, 3", "3, 6, 9", "10, 20, 30", "20, 10, 30"})
    void updateShardCountEndsInEvenRanges(int from, int to, int listed) {
        TestStream stream = TestStream.create(kinesis, from);

        UpdateShardCountResponse reply = stream.scaleTo(to);

        assertThat(List.of(reply.currentShardCount(), reply.targetShardCount())).containsExactly(from, to);
        assertThat(reply.streamARN()).isEqualTo(stream.arn());
        HashSpace.assertEven(stream.openShards(), to);
        assertThat(stream.shards()).hasSize(listed);
    }

    @Test
    void updateShardCountGoesFromHalfToDouble() {
        TestStream stream = TestStream.create(kinesis, 5);

        assertInvalid(() -> stream.scaleTo(11))
                .isEqualTo(
                        "UpdateShardCount cannot scale up over double your current open shard count. Current open shard count: 5 Target shard count: 11");
        assertInvalid(() -> stream.scaleTo(2)).contains("cannot scale down below half");
    }

    @Test
    void updateShardCountWorksTenTimesInARollingDay() {
        TestStream stream = TestStream.create(kinesis, 1);
        for (int update = 0; update < 10; update++) {
            stream.scaleTo(2 - update % 2);
            server.advanceClock(Duration.ofHours(2));
        }

        assertOverLimit(() -> stream.scaleTo(2)).contains("10 times in 24 hours");
        server.advanceClock(Duration.ofHours(4));
        stream.scaleTo(2);
        assertOverLimit(() -> stream.scaleTo(1));
    }

    @Test
    void aClosedShardExpiresWithItsRecordsAndItsChildrenStillNameIt() {
        TestStream stream = TestStream.create(kinesis, 1);
        stream.split(0, HashSpace.MIDDLE);

        server.advanceClock(Duration.ofHours(24));
        assertThat(stream.shards()).hasSize(3);
        server.advanceClock(Duration.ofMillis(1));

        assertThat(stream.shards()).map(Shard::parentShardId).containsExactly(shardId(0), shardId(0));
        assertThat(kinesis.describeStream(request -> request.streamName(stream.name()))
                        .streamDescription()
                        .shards())
                .isEqualTo(stream.shards());
        assertNotFound(() -> stream.iterator(ShardIteratorType.TRIM_HORIZON))
                .isEqualTo("Shard %s in stream %s does not exist", shardId(0), stream.inAccount());
        stream.merge(1, 2);
        assertThat(stream.openShards()).map(Shard::shardId).containsExactly(shardId(3));
    }

    @Test
    void everyFilterFollowsTheLineage() {
        TestStream stream = TestStream.create(kinesis, 1);
        Instant beforeSplit = server.advanceClock(Duration.ofHours(1));
        server.advanceClock(Duration.ofHours(1));
        stream.split(0, HashSpace.MIDDLE);
        Instant between = server.advanceClock(Duration.ofHours(1));
        server.advanceClock(Duration.ofHours(1));
        stream.merge(1, 2);
        Instant afterMerge = server.advanceClock(Duration.ofHours(1));

        assertListed(stream, filter -> filter.type(ShardFilterType.FROM_TRIM_HORIZON), 0, 1, 2, 3);
        assertListed(stream, filter -> filter.type(ShardFilterType.AT_TRIM_HORIZON), 0);
        assertListed(stream, filter -> filter.type(ShardFilterType.AT_LATEST), 3);
        assertListed(
                stream, filter -> filter.type(ShardFilterType.AFTER_SHARD_ID).shardId(shardId(1)), 2, 3);
        assertListed(stream, filter -> filter.type(ShardFilterType.AT_TIMESTAMP).timestamp(beforeSplit), 0);
        assertListed(stream, filter -> filter.type(ShardFilterType.AT_TIMESTAMP).timestamp(between), 1, 2);
        assertListed(stream, filter -> filter.type(ShardFilterType.AT_TIMESTAMP).timestamp(afterMerge), 3);
        assertListed(
                stream, filter -> filter.type(ShardFilterType.FROM_TIMESTAMP).timestamp(between), 1, 2, 3);

        server.advanceClock(Duration.ofHours(22));

        assertListed(stream, filter -> filter.type(ShardFilterType.AT_TRIM_HORIZON), 1, 2);
        assertListed(stream, filter -> filter.type(ShardFilterType.AT_TIMESTAMP).timestamp(beforeSplit), 1, 2);
        assertListed(
                stream, filter -> filter.type(ShardFilterType.FROM_TIMESTAMP).timestamp(Instant.EPOCH), 1, 2, 3);
    }

    private void assertListed(TestStream stream, Consumer<ShardFilter.Builder> filter, int... expected) {
        assertThat(kinesis.listShards(
                                request -> request.streamName(stream.name()).shardFilter(filter))
                        .shards())
                .map(Shard::shardId)
                .isEqualTo(IntStream.of(expected).mapToObj(TestStream::shardId).toList());
    }

    private static boolean isClosed(Shard shard) {
        return shard.sequenceNumberRange().endingSequenceNumber() != null;
    }
}
