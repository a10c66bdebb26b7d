package dev.millrace.acceptance.streams;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static software.amazon.awssdk.services.kinesis.model.ShardIteratorType.AFTER_SEQUENCE_NUMBER;
import static software.amazon.awssdk.services.kinesis.model.ShardIteratorType.AT_SEQUENCE_NUMBER;
import static software.amazon.awssdk.services.kinesis.model.ShardIteratorType.AT_TIMESTAMP;
import static software.amazon.awssdk.services.kinesis.model.ShardIteratorType.LATEST;
import static software.amazon.awssdk.services.kinesis.model.ShardIteratorType.TRIM_HORIZON;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

@Tag("store")
class StartingPositionsTest {
    private final Server server = Server.shared();
    private final TestStream stream = TestStream.create(server.kinesis(), 1);

    @Test
    void trimHorizonStartsAtTheOldestRecord() {
        putBatch("a", "b");

        assertThat(read(stream.iterator(TRIM_HORIZON))).containsExactly("a", "b");
    }

    @Test
    void latestIsFixedWhenTheIteratorIsIssued() {
        stream.put("before");
        String latest = stream.iterator(LATEST);
        stream.put("after");

        assertThat(read(latest)).containsExactly("after");
    }

    @Test
    void atAndAfterFindARecordInsideABatch() {
        String middle = putBatch("a", "b", "c").get(1);

        assertThat(read(byNumber(AT_SEQUENCE_NUMBER, middle))).containsExactly("b", "c");
        assertThat(read(byNumber(AFTER_SEQUENCE_NUMBER, middle))).containsExactly("c");
    }

    @Test
    void afterTheNewestRecordComesTheNextOneWritten() {
        String iterator = byNumber(AFTER_SEQUENCE_NUMBER, stream.put("old").sequenceNumber());
        stream.put("new");

        assertThat(read(iterator)).containsExactly("new");
    }

    @Test
    void aShardsStartingNumberPrecedesEveryRecord() {
        String start = stream.shards().get(0).sequenceNumberRange().startingSequenceNumber();
        stream.put("first");

        assertThat(read(byNumber(AT_SEQUENCE_NUMBER, start))).containsExactly("first");
        assertThat(read(byNumber(AFTER_SEQUENCE_NUMBER, start))).containsExactly("first");
    }

    @Test
    void aTimestampFindsTheFirstRecordAtOrAfterIt() {
        stream.put("early");
        server.advanceClock(Duration.ofHours(2));
        stream.put("late");
        Instant now = server.advanceClock(Duration.ofSeconds(1));
        Instant late = stream.readAll().get(1).approximateArrivalTimestamp();

        assertThat(read(byTime(Instant.EPOCH))).containsExactly("early", "late");
        assertThat(read(byTime(late.minusSeconds(3600)))).containsExactly("late");
        assertThat(read(byTime(late))).containsExactly("late");
        assertThat(read(byTime(late.plusMillis(1)))).isEmpty();
        String tip = byTime(now);
        stream.put("next");
        assertThat(read(tip)).containsExactly("next");
    }

    @Test
    void aTimestampMustBeGivenAndNotLieAhead() {
        Instant future = server.now().plus(Duration.ofDays(1));

        assertInvalid(() -> byTime(null))
                .isEqualTo("Must specify timestampInMillis parameter for iterator of type AT_TIMESTAMP."
                        + " Current request has no timestamp parameter.");
        assertInvalid(() -> byTime(future))
                .matches("The timestampInMillis parameter cannot be greater than the currentTimestampInMillis\\."
                        + " timestampInMillis: " + future.toEpochMilli() + ", currentTimestampInMillis: \\d{13}");
    }

    @Test
    void typeAndNumberMustGoTogether() {
        String rule = "Must either specify (1) AT_SEQUENCE_NUMBER or AFTER_SEQUENCE_NUMBER and StartingSequenceNumber"
                + " or (2) TRIM_HORIZON or LATEST and no StartingSequenceNumber. Request specified ";

        assertInvalid(() -> stream.iterator(AT_SEQUENCE_NUMBER))
                .isEqualTo(rule + "AT_SEQUENCE_NUMBER and no StartingSequenceNumber.");
        assertInvalid(() -> byNumber(LATEST, stream.put("").sequenceNumber()))
                .isEqualTo(rule + "LATEST and also a StartingSequenceNumber.");
    }

    @Test
    void aNumberMustComeFromThisShard() {
        List<String> foreign = TestStream.create(server.kinesis(), 2).shards().stream()
                .map(shard -> shard.sequenceNumberRange().startingSequenceNumber())
                .toList();
        String use = " used in GetShardIterator on shard shardId-000000000000 in stream " + stream.inAccount();

        assertInvalid(() -> byNumber(AT_SEQUENCE_NUMBER, "123"))
                .isEqualTo("StartingSequenceNumber 123" + use + " is invalid.");
        assertInvalid(() -> byNumber(AT_SEQUENCE_NUMBER, foreign.get(0)))
                .isEqualTo("StartingSequenceNumber " + foreign.get(0) + use
                        + " is invalid because it did not come from this stream.");
        assertInvalid(() -> byNumber(AT_SEQUENCE_NUMBER, foreign.get(1)))
                .isEqualTo("Invalid StartingSequenceNumber. It encodes shardId-000000000001, while it was used in a"
                        + " call to a shard with shardId-000000000000");
    }

    @Test
    void anAbsentShardOrStreamIsReportedAsAnAbsentShard() {
        assertRefused("ResourceNotFoundException", () -> stream.readShard(TestStream.shardId(1)))
                .isEqualTo("Shard shardId-000000000001 in stream %s does not exist", stream.inAccount());
        assertRefused(
                        "ResourceNotFoundException",
                        () -> stream.iterator(LATEST, request -> request.streamName("absent")))
                .isEqualTo("Shard shardId-000000000000 in stream absent under account 000000000000 does not exist");
    }

    @Test
    void aShardIdNeedsNoPadding() {
        stream.put("found");

        assertThat(TestStream.texts(stream.readShard("shardId-0"))).containsExactly("found");
    }

    private List<String> putBatch(String... texts) {
        List<PutRecordsRequestEntry> entries = Stream.of(texts)
                .map(text -> TestStream.entry("key", text.getBytes(UTF_8)))
                .toList();
        return stream.putAll(entries).records().stream()
                .map(PutRecordsResultEntry::sequenceNumber)
                .toList();
    }

    private String byNumber(ShardIteratorType type, String number) {
        return stream.iterator(type, request -> request.startingSequenceNumber(number));
    }

    private String byTime(Instant time) {
        return stream.iterator(AT_TIMESTAMP, request -> request.timestamp(time));
    }

    private List<String> read(String iterator) {
        return TestStream.texts(stream.readFrom(iterator));
    }
}
