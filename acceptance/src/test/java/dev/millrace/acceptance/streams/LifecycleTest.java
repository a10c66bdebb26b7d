package dev.millrace.acceptance.streams;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.EncryptionType;
import software.amazon.awssdk.services.kinesis.model.Shard;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.kinesis.model.StreamDescription;
import software.amazon.awssdk.services.kinesis.model.StreamDescriptionSummary;
import software.amazon.awssdk.services.kinesis.model.StreamMode;

@Tag("store")
class LifecycleTest {
    private final Server server = Server.shared();
    private final KinesisClient kinesis = server.kinesis();
    private final TestStream unborn = new TestStream(kinesis, TestStream.newName());

    @Test
    void aNewStreamHasAwsDefaults() {
        Instant before = server.now();

        StreamDescriptionSummary summary =
                unborn.create(request -> request.shardCount(2)).summary();

        assertThat(summary.streamName()).isEqualTo(unborn.name());
        assertThat(summary.streamARN()).isEqualTo("arn:aws:kinesis:us-east-1:000000000000:stream/" + unborn.name());
        assertThat(summary.streamModeDetails().streamMode()).isEqualTo(StreamMode.PROVISIONED);
        assertThat(summary.openShardCount()).isEqualTo(2);
        assertThat(summary.retentionPeriodHours()).isEqualTo(24);
        assertThat(summary.encryptionType()).isEqualTo(EncryptionType.NONE);
        assertThat(summary.maxRecordSizeInKiB()).isEqualTo(1024);
        assertThat(summary.consumerCount()).isZero();
        assertThat(summary.enhancedMonitoring())
                .singleElement()
                .matches(metrics -> metrics.hasShardLevelMetrics()
                        && metrics.shardLevelMetrics().isEmpty());
        assertThat(summary.streamCreationTimestamp()).isBetween(before.minusSeconds(1), server.now());
    }

    @Test
    void noStreamIdIsGivenOutBecauseAnSdkWouldTakeItToAws() {
        assertThat(TestStream.create(kinesis, 1).summary().streamId()).isNull();
    }

    @Test
    void theDescriptionAgreesWithTheSummaryAndTheShardList() {
        TestStream stream = TestStream.create(kinesis, 3);

        StreamDescription description = kinesis.describeStream(request -> request.streamName(stream.name()))
                .streamDescription();

        assertThat(description)
                .usingRecursiveComparison()
                .ignoringFields("shards", "hasMoreShards")
                .isEqualTo(stream.summary());
        assertThat(description.shards()).isEqualTo(stream.shards());
        assertThat(description.hasMoreShards()).isFalse();
    }

    @Test
    void withNeitherModeNorCountAStreamIsOnDemandWithFourShards() {
        StreamDescriptionSummary summary = unborn.create(request -> {}).summary();

        assertThat(summary.streamModeDetails().streamMode()).isEqualTo(StreamMode.ON_DEMAND);
        assertThat(summary.openShardCount()).isEqualTo(4);
    }

    @Test
    void onDemandTakesNoShardCount() {
        assertInvalid(() -> unborn.create(request ->
                        request.shardCount(1).streamModeDetails(details -> details.streamMode(StreamMode.ON_DEMAND))))
                .isEqualTo("ShardCount cannot be set while creating stream in On-Demand StreamMode");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 7, 1000})
    void shardsTileTheHashSpaceEvenly(int count) {
        BigInteger space = BigInteger.ONE.shiftLeft(128);
        BigInteger width = space.divide(BigInteger.valueOf(count));

        List<Shard> shards = TestStream.create(kinesis, count).shards();

        assertThat(shards).hasSize(count);
        for (int index = 0; index < count; index++) {
            Shard shard = shards.get(index);
            BigInteger first = width.multiply(BigInteger.valueOf(index));
            BigInteger next = index == count - 1 ? space : first.add(width);
            assertThat(shard.shardId()).isEqualTo(TestStream.shardId(index));
            assertThat(new BigInteger(shard.hashKeyRange().startingHashKey())).isEqualTo(first);
            assertThat(new BigInteger(shard.hashKeyRange().endingHashKey())).isEqualTo(next.subtract(BigInteger.ONE));
            assertThat(shard.sequenceNumberRange().endingSequenceNumber()).isNull();
            assertThat(shard.parentShardId()).isNull();
        }
    }

    @Test
    void aTakenNameIsRefused() {
        TestStream stream = TestStream.create(kinesis, 1);

        assertRefused("ResourceInUseException", () -> stream.create(request -> request.shardCount(1)))
                .isEqualTo("Stream %s already exists.", stream.inAccount());
    }

    @Test
    void ofConcurrentCreationsOneWins() {
        KinesisAsyncClient async = server.asyncKinesis(builder -> {});

        List<CompletableFuture<String>> outcomes = IntStream.rangeClosed(1, 16)
                .mapToObj(shards -> async.createStream(
                                request -> request.streamName(unborn.name()).shardCount(shards))
                        .handle((created, error) -> error == null
                                ? "created"
                                : error.getCause().getClass().getSimpleName()))
                .toList();

        assertThat(outcomes.stream().map(CompletableFuture::join))
                .containsOnly("created", "ResourceInUseException")
                .containsOnlyOnce("created");
    }

    @Test
    void aDeletedStreamIsNotFoundByAnyCall() {
        TestStream stream = TestStream.create(kinesis, 1);
        String name = stream.name();

        stream.delete();

        List<ThrowingCallable> calls = List.of(
                stream::summary,
                stream::shards,
                stream::delete,
                () -> stream.put("late"),
                () -> stream.putAll(List.of(TestStream.entry("key", new byte[1]))),
                () -> kinesis.describeStream(request -> request.streamName(name)),
                () -> kinesis.increaseStreamRetentionPeriod(
                        request -> request.streamName(name).retentionPeriodHours(48)),
                () -> kinesis.decreaseStreamRetentionPeriod(
                        request -> request.streamName(name).retentionPeriodHours(24)));
        assertThat(calls)
                .allSatisfy(call -> assertRefused("ResourceNotFoundException", call)
                        .isEqualTo("Stream %s not found.", stream.inAccount()));
    }

    @Test
    void aRecreatedStreamIsEmptyAndRefusesTheOldOnesIteratorsAndNumbers() {
        TestStream stream = TestStream.create(kinesis, 1);
        String oldNumber = stream.put("old").sequenceNumber();
        String oldIterator = stream.iterator(ShardIteratorType.TRIM_HORIZON);

        stream.delete();
        String newNumber =
                stream.create(request -> request.shardCount(1)).put("new").sequenceNumber();

        assertThat(stream.readTexts()).containsExactly("new");
        assertThat(new BigInteger(newNumber)).isGreaterThan(new BigInteger(oldNumber));
        assertRefused("ResourceNotFoundException", () -> stream.page(oldIterator))
                .isEqualTo("Shard shardId-000000000000 in stream %s does not exist", stream.inAccount());
        assertInvalid(() -> stream.iterator(
                        ShardIteratorType.AFTER_SEQUENCE_NUMBER, request -> request.startingSequenceNumber(oldNumber)))
                .endsWith("is invalid because it did not come from this stream.");
    }
}
