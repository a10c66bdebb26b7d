package dev.millrace.acceptance.streams;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertViolates;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.Shard;

@Tag("store")
class WritingTest {
    private static final BigInteger HASH_SPACE = BigInteger.ONE.shiftLeft(128);

    private final Server server = Server.shared();
    private final TestStream stream = TestStream.create(server.kinesis(), 5);

    @Test
    void aKeyGoesToTheShardThatOwnsItsMd5() throws GeneralSecurityException {
        List<Shard> shards = stream.shards();

        for (String key : List.of("a", "b", "c", "user-42", "ключ", "🔑", " ", "k".repeat(256))) {
            BigInteger hash = new BigInteger(1, MessageDigest.getInstance("MD5").digest(key.getBytes(UTF_8)));
            Shard owner = shards.stream()
                    .filter(shard -> new BigInteger(shard.hashKeyRange().endingHashKey()).compareTo(hash) >= 0)
                    .findFirst()
                    .orElseThrow();

            assertThat(stream.put("", request -> request.partitionKey(key)).shardId())
                    .isEqualTo(owner.shardId());
            assertThat(stream.readShard(owner.shardId()))
                    .last()
                    .extracting(Record::partitionKey)
                    .isEqualTo(key);
        }
    }

    @Test
    void anExplicitHashKeyOverridesTheKeyUpToBothEndsOfARange() {
        for (Shard shard : stream.shards()) {
            stream.put(
                    "first",
                    request -> request.explicitHashKey(shard.hashKeyRange().startingHashKey()));
            stream.putAll(List.of(TestStream.entry("key", "last".getBytes(UTF_8))
                    .copy(entry -> entry.explicitHashKey(shard.hashKeyRange().endingHashKey()))));

            assertThat(TestStream.texts(stream.readShard(shard.shardId()))).containsExactly("first", "last");
        }
    }

    @Test
    void oneHashKeyOutOfRangeFailsTheWholeBatch() {
        PutRecordsRequestEntry good = TestStream.entry("key", new byte[1]);

        assertInvalid(() ->
                        stream.putAll(List.of(good, good.copy(entry -> entry.explicitHashKey(HASH_SPACE.toString())))))
                .isEqualTo("Invalid ExplicitHashKey. ExplicitHashKey must be in the range: [0, 2^128-1]."
                        + " Specified value was " + HASH_SPACE);
        assertThat(stream.readAll()).isEmpty();
    }

    @Test
    void resultsMatchEntriesByPositionAndEachShardKeepsTheirOrder() {
        List<PutRecordsRequestEntry> entries = IntStream.range(0, 500)
                .mapToObj(index ->
                        TestStream.entry("key-" + index, String.valueOf(index).getBytes(UTF_8)))
                .toList();

        PutRecordsResponse reply = stream.putAll(entries);

        assertThat(reply.failedRecordCount()).isZero();
        assertThat(stream.readAll()).hasSize(500);
        for (Shard shard : stream.shards()) {
            assertThat(stream.readShard(shard.shardId()))
                    .extracting(Record::sequenceNumber, Record::data)
                    .isEqualTo(IntStream.range(0, 500)
                            .filter(index ->
                                    reply.records().get(index).shardId().equals(shard.shardId()))
                            .mapToObj(index -> tuple(
                                    reply.records().get(index).sequenceNumber(),
                                    entries.get(index).data()))
                            .toList());
        }
    }

    @Test
    void sequenceNumbersHaveTheLayoutThatTheKclChecks() {
        Shard shard = stream.shards().get(3);

        String text = stream.put(
                        "",
                        request -> request.explicitHashKey(shard.hashKeyRange().startingHashKey()))
                .sequenceNumber();

        BigInteger number = new BigInteger(text);
        assertThat(text).matches("\\d{56}");
        assertThat(number.bitLength()).isEqualTo(186);
        assertThat(number.intValue() & 0xf).as("version").isEqualTo(2);
        assertThat(number.shiftRight(4).intValue()).as("shard").isEqualTo(3);
        assertThat(number)
                .isGreaterThan(new BigInteger(shard.sequenceNumberRange().startingSequenceNumber()));
    }

    @Test
    void aRecordFollowsItsSequenceNumberForOrdering() {
        String first = stream.put("first").sequenceNumber();

        String second = stream.put("second", request -> request.sequenceNumberForOrdering(first))
                .sequenceNumber();

        assertThat(new BigInteger(second)).isGreaterThan(new BigInteger(first));
    }

    @Test
    void aSequenceNumberForOrderingMustBeASequenceNumber() {
        assertInvalid(() -> stream.put("", request -> request.sequenceNumberForOrdering("123")))
                .isEqualTo(
                        "ExclusiveMinimumSequenceNumber 123 used in PutRecord on stream %s is invalid.",
                        stream.inAccount());
    }

    @Test
    void emptyDataIsStoredAndReturned() {
        stream.put("");
        stream.putAll(List.of(TestStream.entry("key", new byte[0])));

        assertThat(stream.readTexts()).containsExactly("", "");
    }

    @Test
    void aRecordNeedsAPartitionKey() {
        assertViolates(
                "Value null at 'partitionKey'",
                "not be null",
                () -> stream.put("", request -> request.partitionKey(null)));
    }
}
