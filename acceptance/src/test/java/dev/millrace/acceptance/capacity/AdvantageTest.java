package dev.millrace.acceptance.capacity;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertOverLimit;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.HashSpace;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.MinimumThroughputBillingCommitmentOutput;
import software.amazon.awssdk.services.kinesis.model.StreamMode;
import software.amazon.awssdk.services.kinesis.model.WarmThroughputObject;

class AdvantageTest {
    private final Server server = Server.frozen();
    private final KinesisClient kinesis = server.kinesisInNewRegion();

    @Test
    void theCommitmentIsOffAtFirstAndHoldsForOneRegion() {
        assertThat(described().statusAsString()).isEqualTo("DISABLED");

        MinimumThroughputBillingCommitmentOutput enabled = set("ENABLED");

        assertThat(enabled).isEqualTo(described());
        assertThat(enabled.statusAsString()).isEqualTo("ENABLED");
        assertThat(enabled.startedAt()).isEqualTo(server.now());
        assertThat(enabled.earliestAllowedEndAt()).isEqualTo(server.now().plus(Duration.ofHours(24)));
        assertThat(server.kinesisInNewRegion()
                        .describeAccountSettings(request -> {})
                        .minimumThroughputBillingCommitment()
                        .statusAsString())
                .isEqualTo("DISABLED");
    }

    @Test
    void anEarlyEndTakesEffectAfterADay() {
        Instant end = set("ENABLED").earliestAllowedEndAt();

        assertThat(set("DISABLED").statusAsString()).isEqualTo("ENABLED_UNTIL_EARLIEST_ALLOWED_END");
        server.advanceClock(Duration.ofHours(25));

        assertThat(described().statusAsString()).isEqualTo("DISABLED");
        assertThat(described().endedAt()).isEqualTo(end);
    }

    @Test
    void enablingAgainCancelsAnEarlyEndAndALateOneIsImmediate() {
        set("ENABLED");
        set("DISABLED");
        set("ENABLED");
        server.advanceClock(Duration.ofHours(25));

        assertThat(described().statusAsString()).isEqualTo("ENABLED");
        assertThat(set("DISABLED").statusAsString()).isEqualTo("DISABLED");
    }

    @Test
    void warmThroughputNeedsTheCommitmentEvenBeforeAStream() {
        assertRefused("ValidationException", () -> warm(new TestStream(kinesis, "absent"), 10))
                .isEqualTo("Account 000000000000 is not enabled for minimum throughput billing commitment");
        assertThat(TestStream.createOnDemand(kinesis).summary().warmThroughput())
                .isNull();
    }

    @Test
    void warmThroughputNeedsAnOnDemandStreamAndHasACeiling() {
        set("ENABLED");

        assertInvalid(() -> warm(TestStream.create(kinesis, 1), 10)).contains("On-Demand");
        assertOverLimit(() -> warm(TestStream.createOnDemand(kinesis), 201)).contains("limit of 200");
    }

    @Test
    void aWarmStreamTakesItsThroughputAtOnceAndKeepsIt() {
        set("ENABLED");
        TestStream stream =
                new TestStream(kinesis, TestStream.newName()).create(request -> request.warmThroughputMiBps(10));

        server.advanceClock(Duration.ofDays(60));

        assertThat(new Traffic(server, stream).spread(8000, 1)).isZero();
        assertThat(stream.summary().warmThroughput())
                .isEqualTo(WarmThroughputObject.builder()
                        .targetMiBps(10)
                        .currentMiBps(10)
                        .build());
    }

    @Test
    void aHigherTargetAddsShardsAndALowerOneReleasesThem() {
        set("ENABLED");
        TestStream stream = TestStream.create(kinesis, 2);

        kinesis.updateStreamMode(request -> request.streamARN(stream.arn())
                .streamModeDetails(mode -> mode.streamMode(StreamMode.ON_DEMAND))
                .warmThroughputMiBps(6));
        HashSpace.assertEven(stream.openShards(), 6);
        assertThat(warm(stream, 20))
                .isEqualTo(WarmThroughputObject.builder()
                        .targetMiBps(20)
                        .currentMiBps(6)
                        .build());
        assertThat(stream.openShards()).hasSize(20);
        warm(stream, 1);
        assertThat(stream.openShards()).hasSize(4);
    }

    @Test
    void aLowerTargetKeepsTwiceTheLastHoursPeak() {
        set("ENABLED");
        TestStream stream =
                new TestStream(kinesis, TestStream.newName()).create(request -> request.warmThroughputMiBps(16));
        new Traffic(server, stream).spread(8000, 21);

        warm(stream, 1);

        assertThat(stream.openShards()).hasSize(6);
        for (int hour = 0; hour < 2; hour++) {
            server.advanceClock(Duration.ofHours(1));
            warm(stream, 1);
        }
        assertThat(stream.openShards()).hasSize(4);
    }

    @Test
    void aStreamHasTwentyConsumersOrFiftyUnderTheCommitment() {
        TestStream stream = TestStream.createOnDemand(kinesis);
        IntStream.range(0, 20).forEach(index -> stream.register("c" + index));
        assertOverLimit(() -> stream.register("extra")).contains("at most 20");

        set("ENABLED");

        IntStream.range(20, 50).forEach(index -> stream.register("c" + index));
        assertOverLimit(() -> stream.register("extra")).contains("at most 50");
    }

    private WarmThroughputObject warm(TestStream stream, int mibps) {
        return kinesis.updateStreamWarmThroughput(
                        request -> request.streamName(stream.name()).warmThroughputMiBps(mibps))
                .warmThroughput();
    }

    private MinimumThroughputBillingCommitmentOutput set(String status) {
        return kinesis.updateAccountSettings(
                        request -> request.minimumThroughputBillingCommitment(commitment -> commitment.status(status)))
                .minimumThroughputBillingCommitment();
    }

    private MinimumThroughputBillingCommitmentOutput described() {
        return kinesis.describeAccountSettings(request -> {}).minimumThroughputBillingCommitment();
    }
}
