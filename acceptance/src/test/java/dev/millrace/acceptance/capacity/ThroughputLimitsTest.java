package dev.millrace.acceptance.capacity;

import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static dev.millrace.acceptance.harness.Refusals.assertThrottled;
import static dev.millrace.acceptance.harness.Refusals.assertViolates;
import static dev.millrace.acceptance.harness.TestStream.entries;
import static dev.millrace.acceptance.harness.TestStream.entry;
import static dev.millrace.acceptance.harness.TestStream.shardId;
import static dev.millrace.acceptance.harness.TestStream.texts;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.HashSpace;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

class ThroughputLimitsTest {
    private static final int MIB = 1 << 20;

    private final Server server = Server.frozen();
    private final KinesisClient kinesis = server.kinesisInNewRegion();
    private final TestStream stream = new TestStream(kinesis, TestStream.newName())
            .create(request -> request.shardCount(1).maxRecordSizeInKiB(10_240));

    @Test
    void aShardTakesAThousandRecordsASecond() {
        assertThat(accepted(entries(500, 1)) + accepted(entries(500, 1))).isEqualTo(1000);
        assertThrottled(() -> stream.put(""))
                .isEqualTo("Rate exceeded for shard %s in stream %s.", shardId(0), stream.inAccount());

        server.advanceClock(Duration.ofMillis(100));

        assertThat(accepted(entries(500, 1))).isEqualTo(100);
    }

    @Test
    void aShardTakesOneMibASecondWithItsKeysAndSavesUpNoMore() {
        server.advanceClock(Duration.ofHours(1));

        assertThat(accepted(entries(5, MIB / 4))).isEqualTo(4);
        assertThat(accepted(entries(1, 1))).isZero();
    }

    @Test
    void onlyTheEntriesOverTheLimitFailAndTheyCostNothing() {
        stream.split(0, HashSpace.MIDDLE);
        List<PutRecordsRequestEntry> batch = List.of(
                sized(BigInteger.ZERO, MIB - 10),
                sized(BigInteger.ZERO, 11),
                sized(HashSpace.MIDDLE, 11),
                sized(BigInteger.ZERO, 10));

        PutRecordsResponse reply = stream.putAll(batch);

        assertThat(reply.failedRecordCount()).isOne();
        assertThat(reply.records())
                .map(PutRecordsResultEntry::shardId)
                .containsExactly(shardId(1), null, shardId(2), shardId(1));
        assertThat(reply.records().get(1))
                .isEqualTo(PutRecordsResultEntry.builder()
                        .errorCode("ProvisionedThroughputExceededException")
                        .errorMessage(
                                "Rate exceeded for shard " + shardId(1) + " in stream " + stream.inAccount() + ".")
                        .build());
        assertThat(stream.readAll()).hasSize(3);
    }

    @Test
    void aRecordOfTenMibIsABurstThatBlocksWritersNineSecondsAndReadersFive() {
        assertThat(accepted(entries(1, 10 * MIB))).isOne();
        String next =
                stream.page(stream.iterator(ShardIteratorType.TRIM_HORIZON)).nextShardIterator();

        server.advanceClock(Duration.ofSeconds(5));
        assertThrottled(() -> stream.page(next));
        server.advanceClock(Duration.ofSeconds(4));
        assertThrottled(() -> stream.put("small"));
        server.advanceClock(Duration.ofMillis(1));
        stream.put("small");

        assertThat(texts(stream.page(next).records())).containsExactly("small");
    }

    @Test
    void theLargestRecordFollowsUpdateMaxRecordSize() {
        kinesis.updateMaxRecordSize(request -> request.streamARN(stream.arn()).maxRecordSizeInKiB(2048));

        assertThat(stream.summary().maxRecordSizeInKiB()).isEqualTo(2048);
        assertViolates(
                "Value at 'data'",
                "have length less than or equal to " + 2 * MIB,
                () -> stream.put("x".repeat(2 * MIB + 1)));
        assertThat(stream.put("x".repeat(2 * MIB)).shardId()).isEqualTo(shardId(0));
    }

    @Test
    void allPollersShareFiveCallsASecond() {
        String first = stream.iterator(ShardIteratorType.LATEST);
        String second = stream.iterator(ShardIteratorType.LATEST);
        Stream.of(first, second, first, second, first).forEach(stream::page);

        assertThrottled(() -> stream.page(second))
                .isEqualTo("Rate exceeded for Shard - %s/%s/%s", Server.ACCOUNT, stream.name(), shardId(0));
        server.advanceClock(Duration.ofMillis(200));
        stream.page(second);
        assertThrottled(() -> stream.page(first));
    }

    @Test
    void allPollersShareTwoMibASecond() {
        accepted(entries(1, MIB));
        String iterator = stream.iterator(ShardIteratorType.TRIM_HORIZON);
        stream.page(iterator);
        stream.page(iterator);

        assertThrottled(() -> stream.page(iterator));
        server.advanceClock(Duration.ofMillis(1));
        assertThat(stream.page(iterator).records()).hasSize(1);
    }

    @Test
    void iteratorsHaveFiveCallsASecondOfTheirOwn() {
        List<String> iterators = Stream.generate(() -> stream.iterator(ShardIteratorType.LATEST))
                .limit(5)
                .toList();

        assertThrottled(() -> stream.iterator(ShardIteratorType.LATEST));
        assertThat(stream.page(iterators.get(0)).nextShardIterator()).isNotNull();
    }

    @Test
    void dryRunsShareOneCallASecond() {
        assertRefused("DryRunOperationException", () -> stream.put("", request -> request.dryRun(true)));

        assertRefused(
                "ThrottlingException",
                () -> stream.iterator(ShardIteratorType.LATEST, request -> request.dryRun(true)));
        assertThat(accepted(entries(1, MIB))).isOne();
    }

    @ParameterizedTest
    @CsvSource({"100, 1000", "8192, 128"})
    void aProducerThatRetriesItsFailedEntriesDeliversEverythingAtTheShardsRate(int bytes, int limitPerSecond) {
        List<PutRecordsRequestEntry> all = IntStream.range(0, 15 * limitPerSecond)
                .mapToObj(serial -> entry("%05d".formatted(serial), new byte[bytes - 5]))
                .toList();
        Deque<PutRecordsRequestEntry> unsent = new ArrayDeque<>(all);
        Random backOff = new Random(1);
        Instant start = server.now();

        while (!unsent.isEmpty()) {
            List<PutRecordsRequestEntry> batch = Stream.generate(unsent::poll)
                    .limit(Math.min(500, unsent.size()))
                    .toList();
            PutRecordsResponse reply = stream.putAll(batch);
            IntStream.range(0, batch.size())
                    .filter(index -> reply.records().get(index).errorCode() != null)
                    .forEach(index -> unsent.add(batch.get(index)));
            if (reply.failedRecordCount() > 0) {
                server.advanceClock(Duration.ofMillis(50 + backOff.nextInt(400)));
            }
        }

        double seconds = Duration.between(start, server.now()).toMillis() / 1e3;
        assertThat(all.size() / seconds).isBetween(0.9 * limitPerSecond, 1.1 * limitPerSecond);
        assertThat(readDespiteThrottling().stream()
                        .map(Record::partitionKey)
                        .sorted()
                        .toList())
                .isEqualTo(
                        all.stream().map(PutRecordsRequestEntry::partitionKey).toList());
    }

    private List<Record> readDespiteThrottling() {
        List<Record> records = new ArrayList<>();
        GetRecordsResponse page = stream.page(stream.iterator(ShardIteratorType.TRIM_HORIZON));
        while (!page.records().isEmpty()) {
            records.addAll(page.records());
            server.advanceClock(Duration.ofSeconds(6));
            page = stream.page(page.nextShardIterator());
        }
        return records;
    }

    private int accepted(List<PutRecordsRequestEntry> batch) {
        return batch.size() - stream.putAll(batch).failedRecordCount();
    }

    private static PutRecordsRequestEntry sized(BigInteger hashKey, int bytesWithKey) {
        return entries(1, bytesWithKey).get(0).toBuilder()
                .explicitHashKey(hashKey.toString())
                .build();
    }
}
