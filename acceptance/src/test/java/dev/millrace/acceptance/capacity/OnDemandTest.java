package dev.millrace.acceptance.capacity;

import static dev.millrace.acceptance.harness.Refusals.assertOverLimit;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.HashSpace;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.StreamMode;

class OnDemandTest {
    private final Server server = Server.frozen();
    private final TestStream stream = TestStream.createOnDemand(server.kinesisInNewRegion());
    private final Traffic traffic = new Traffic(server, stream);

    @TempDir
    private Path data;

    @Test
    void trafficThatFourShardsCanDoubleChangesNothing() {
        assertThat(traffic.spread(1500, 70)).isZero();

        assertThat(stream.shards()).hasSize(4);
    }

    @Test
    void aShardOverHalfItsBytesForAMinuteIsSplitInTheMiddle() {
        String hot = stream.put("", request -> request.partitionKey("hot")).shardId();

        traffic.oneKey(1, 900_000, 33);
        assertThat(traffic.openShards()).isEqualTo(4);
        traffic.oneKey(1, 900_000, 1);

        assertThat(HashSpace.firstKeys(stream.openShards())).hasSize(5).isSubsetOf(HashSpace.even(8));
        assertThat(stream.openShards())
                .filteredOn(shard -> hot.equals(shard.parentShardId()))
                .hasSize(2);
    }

    @Test
    void oneHotKeyStaysThrottledHoweverFarTheStreamScales() {
        traffic.oneKey(1000, 1, 100);

        assertThat(traffic.openShards()).isEqualTo(7);
        assertThat(traffic.oneKey(1500, 1, 1)).isEqualTo(500);
    }

    @Test
    void roomForTwiceThePeakIsKeptForThirtyDaysAcrossARestartAndThenMergedAway() {
        Launch launch = Launch.on(data).with("--limits", "aws").withFrozenClock();
        TestStream busy;
        try (Server first = launch.start()) {
            busy = TestStream.createOnDemand(first.kinesisWithoutRetries());
            Traffic peak = new Traffic(first, busy);
            assertThat(peak.spread(3400, 70)).isZero();
            assertThat(peak.openShards()).isEqualTo(8);
        }

        try (Server second = launch.start()) {
            Traffic later = new Traffic(second, busy.via(second.kinesisWithoutRetries()));
            second.advanceClock(Duration.ofDays(29));
            assertThat(later.spread(6800, 2)).isZero();
            assertThat(later.openShards()).isEqualTo(8);

            second.advanceClock(Duration.ofDays(2));
            assertThat(HashSpace.firstKeys(later.stream().openShards())).isEqualTo(HashSpace.even(4));
        }
    }

    @Test
    void scalingWaitsForItsDelayAndStopsAtItsQuota() {
        try (Server slow = Launch.on(data)
                .with("--limits", "aws")
                .with("--scaling-delay-seconds", 900)
                .with("--on-demand-shard-quota", 6)
                .withFrozenClock()
                .start()) {
            Traffic heavy = new Traffic(slow, TestStream.createOnDemand(slow.kinesisWithoutRetries()));

            assertThat(heavy.spread(4500, 35)).isPositive();
            slow.advanceClock(Duration.ofSeconds(890));
            assertThat(heavy.openShards()).isEqualTo(4);
            slow.advanceClock(Duration.ofSeconds(10));
            assertThat(heavy.openShards()).isEqualTo(6);
        }
    }

    @Test
    void aDelayedSplitSurvivesARestartAndOneLongJumpUndoesIt() {
        Launch launch = Launch.on(data).with("--scaling-delay-seconds", 900).withFrozenClock();
        TestStream busy;
        try (Server first = launch.start()) {
            busy = TestStream.createOnDemand(first.kinesis());
            new Traffic(first, busy).oneKey(200, 32 << 10, 25);
        }

        try (Server second = launch.start()) {
            Traffic later = new Traffic(second, busy.via(second.kinesis()));
            assertThat(later.openShards()).isEqualTo(4);
            second.advanceClock(Duration.ofHours(2));
            assertThat(later.openShards()).isEqualTo(6);

            later.oneKey(10, 1 << 19, 7);
            second.advanceClock(Duration.ofDays(31));
            assertThat(later.openShards()).isEqualTo(4);
        }
    }

    @Test
    void aProvisionedStreamNeverScales() {
        stream.switchTo(StreamMode.PROVISIONED);

        traffic.oneKey(1000, 1, 35);

        assertThat(stream.shards()).hasSize(4);
    }

    @Test
    void aSwitchKeepsTheShardsUntilThirtyDaysHaveNotNeededThem() {
        TestStream wide = TestStream.create(stream.kinesis(), 10);

        wide.switchTo(StreamMode.ON_DEMAND);
        server.advanceClock(Duration.ofDays(29));

        assertThat(wide.summary().streamModeDetails().streamMode()).isEqualTo(StreamMode.ON_DEMAND);
        assertThat(wide.shards()).hasSize(10);
        server.advanceClock(Duration.ofDays(2));
        assertThat(HashSpace.firstKeys(wide.openShards())).hasSize(4);
    }

    @Test
    void theModeSwitchesTwiceInARollingDayAndTheCurrentOneIsFree() {
        stream.switchTo(StreamMode.PROVISIONED);
        server.advanceClock(Duration.ofHours(12));
        stream.switchTo(StreamMode.ON_DEMAND);
        stream.switchTo(StreamMode.ON_DEMAND);

        assertOverLimit(() -> stream.switchTo(StreamMode.PROVISIONED)).contains("twice in 24 hours");
        server.advanceClock(Duration.ofHours(12));
        stream.switchTo(StreamMode.PROVISIONED);
        assertOverLimit(() -> stream.switchTo(StreamMode.ON_DEMAND));
    }
}
