package dev.millrace.acceptance.streams;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

@Tag("store")
class RetentionTest {
    private final Server server = Server.shared();
    private final TestStream stream = TestStream.create(server.kinesis(), 1);

    @Test
    void recordsExpireOneByOneAfterADay() {
        stream.put("older");
        server.advanceClock(Duration.ofMinutes(20));
        stream.put("newer");

        server.advanceClock(Duration.ofHours(23).plusMinutes(30));
        assertThat(stream.readTexts()).containsExactly("older", "newer");
        server.advanceClock(Duration.ofMinutes(20));
        assertThat(stream.readTexts()).containsExactly("newer");
        server.advanceClock(Duration.ofMinutes(20));
        assertThat(stream.readTexts()).isEmpty();
    }

    @Test
    void anIncreaseKeepsRecordsForUpToAYear() {
        stream.put("kept");

        increase(8760);
        server.advanceClock(Duration.ofDays(364));

        assertThat(stream.summary().retentionPeriodHours()).isEqualTo(8760);
        assertThat(stream.readTexts()).containsExactly("kept");
    }

    @Test
    void aDecreaseHidesOlderRecordsAtOnceFromEveryKindOfReader() {
        increase(48);
        String oldNumber = stream.put("old").sequenceNumber();
        server.advanceClock(Duration.ofHours(30));
        stream.put("new");
        String issuedBefore = stream.iterator(ShardIteratorType.TRIM_HORIZON);

        decrease(24);

        List<String> iterators = List.of(
                issuedBefore,
                stream.iterator(ShardIteratorType.TRIM_HORIZON),
                stream.iterator(ShardIteratorType.AT_TIMESTAMP, request -> request.timestamp(Instant.EPOCH)),
                stream.iterator(
                        ShardIteratorType.AT_SEQUENCE_NUMBER, request -> request.startingSequenceNumber(oldNumber)));
        assertThat(iterators).map(stream::readFrom).map(TestStream::texts).containsOnly(List.of("new"));
    }

    @Test
    void anIncreaseNeverRevivesExpiredRecords() {
        // Written close together, so that the expired one cannot have left the disk yet.
        stream.put("expired");
        server.advanceClock(Duration.ofMinutes(20));
        stream.put("kept");
        server.advanceClock(Duration.ofHours(23).plusMinutes(50));

        increase(48);

        assertThat(stream.readTexts()).containsExactly("kept");
    }

    @Test
    void numbersGoOnRisingAfterEverythingHasExpired() {
        String expired = stream.put("expired").sequenceNumber();
        server.advanceClock(Duration.ofDays(2));

        String next = stream.put("next").sequenceNumber();

        assertThat(new BigInteger(next)).isGreaterThan(new BigInteger(expired));
        assertThat(stream.readFrom(stream.iterator(
                        ShardIteratorType.AFTER_SEQUENCE_NUMBER, request -> request.startingSequenceNumber(expired))))
                .map(Record::sequenceNumber)
                .containsExactly(next);
    }

    @Test
    void theCurrentPeriodIsAcceptedInBothDirections() {
        increase(24);
        decrease(24);

        assertThat(stream.summary().retentionPeriodHours()).isEqualTo(24);
    }

    @Test
    void aPeriodRunsFromADayToAYear() {
        assertInvalid(() -> decrease(23))
                .isEqualTo(
                        "Minimum allowed retention period is 24 hours. Requested retention period (23 hours) is too short.");
        assertInvalid(() -> increase(8761))
                .isEqualTo(
                        "Maximum allowed retention period is 8760 hours. Requested retention period (8761 hours) is too long.");
    }

    @Test
    void eachOperationGoesOneWay() {
        increase(48);

        assertInvalid(() -> increase(47))
                .isEqualTo(
                        "Requested retention period (47 hours) for stream " + stream.name()
                                + " can not be shorter than existing retention period (48 hours). Use DecreaseRetentionPeriod API.");
        assertInvalid(() -> decrease(49))
                .isEqualTo(
                        "Requested retention period (49 hours) for stream " + stream.name()
                                + " can not be longer than existing retention period (48 hours). Use IncreaseRetentionPeriod API.");
    }

    private void increase(int hours) {
        server.kinesis()
                .increaseStreamRetentionPeriod(
                        request -> request.streamName(stream.name()).retentionPeriodHours(hours));
    }

    private void decrease(int hours) {
        server.kinesis()
                .decreaseStreamRetentionPeriod(
                        request -> request.streamName(stream.name()).retentionPeriodHours(hours));
    }
}
