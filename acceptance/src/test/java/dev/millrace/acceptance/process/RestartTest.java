package dev.millrace.acceptance.process;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.HashSpace;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.kinesis.model.StreamDescriptionSummary;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

class RestartTest {
    @TempDir
    private Path data;

    @Tag("slow")
    @Test
    void twentyKillsUnderConcurrentWritersLoseDuplicateAndReorderNothing() {
        Writers writers = new Writers();
        Random random = new Random(9);
        TestStream stream = createAndKill(4);

        for (int kill = 0; kill < 20; kill++) {
            try (Server server = start()) {
                writers.writeUntil(
                        stream.via(server.kinesisWithoutRetries()), 1 + random.nextInt(30), server.program()::close);
            }
        }

        try (Server server = start()) {
            writers.assertNothingLostDuplicatedOrReordered(stream.via(server.kinesis()));
        }
    }

    @Tag("integration")
    @Test
    void killsWhileReshardingUnderWritersLeaveWholeReshardsAndEveryRecordInOrder() {
        Writers writers = new Writers();
        Random random = new Random(4);
        TestStream stream = createAndKill(4);

        for (int kill = 0; kill < 6; kill++) {
            try (Server server = start()) {
                TestStream live = stream.via(server.kinesisWithoutRetries());
                eventually().until(() -> live.summary().streamStatus() == StreamStatus.ACTIVE);
                assertThat(HashSpace.firstKeys(live.openShards())).isIn(HashSpace.even(3), HashSpace.even(4));
                writers.writeUntil(live, 5, () -> killWhileResharding(server, live, 2 + random.nextInt(4)));
            }
        }

        try (Server server = start()) {
            TestStream restarted = stream.via(server.kinesis());
            eventually().until(() -> restarted.summary().streamStatus() == StreamStatus.ACTIVE);
            writers.assertNothingLostDuplicatedOrReordered(restarted);
        }
    }

    private static void killWhileResharding(Server server, TestStream stream, int afterReshards) {
        AtomicInteger reshards = new AtomicInteger();
        CompletableFuture<Void> resharding = CompletableFuture.runAsync(
                () -> {
                    while (true) {
                        stream.scaleTo(stream.openShards().size() == 3 ? 4 : 3);
                        reshards.incrementAndGet();
                    }
                },
                task -> new Thread(task).start());
        eventually().until(() -> reshards.get() >= afterReshards || resharding.isDone());
        server.program().close();
        assertThatThrownBy(resharding::join).hasCauseInstanceOf(SdkClientException.class);
    }

    @Test
    void sigtermUnderLoadAnswersWhatItStoresAndExitsWithZero() {
        Writers writers = new Writers();
        TestStream stream = createAndKill(4);

        try (Server server = start()) {
            writers.writeUntil(stream.via(server.kinesisWithoutRetries()), 30, () -> server.stop());
            assertThat(server.filteredLog()).isEmpty();
        }

        try (Server server = start()) {
            TestStream restarted = stream.via(server.kinesis());
            writers.assertNothingLostDuplicatedOrReordered(restarted);
            assertThat(restarted.readAll().size()).isEqualTo(writers.acknowledgedCount());
        }
    }

    @Test
    void aCleanStopLeavesNoTemporaryFiles(@TempDir Path temporary) {
        try (Server server =
                Launch.on(data).withJvmOption("-Djava.io.tmpdir=" + temporary).start()) {
            server.stop();
        }

        assertThat(temporary).isEmptyDirectory();
    }

    @Test
    void descriptionsIteratorsTokensAndTheClockOutliveAKill() {
        TestStream stream = createAndKill(2);
        Instant movedTo;
        StreamDescriptionSummary summary;
        String iterator;
        String token;
        try (Server first = start()) {
            movedTo = first.advanceClock(Duration.ofDays(10));
            first.kinesis()
                    .increaseStreamRetentionPeriod(
                            request -> request.streamName(stream.name()).retentionPeriodHours(48));
            TestStream before = stream.via(first.kinesis());
            before.put("skipped", request -> request.explicitHashKey("0"));
            iterator = before.iterator(ShardIteratorType.LATEST);
            before.put("before", request -> request.explicitHashKey("0"));
            summary = before.summary();
            token = first.kinesis()
                    .listShards(request -> request.streamName(stream.name()).maxResults(1))
                    .nextToken();
        }

        try (Server second = start()) {
            TestStream after = stream.via(second.kinesis());
            after.put("after", request -> request.explicitHashKey("0"));

            assertThat(second.now()).isAfter(movedTo);
            assertThat(after.summary()).isEqualTo(summary);
            assertThat(TestStream.texts(after.readFrom(iterator))).containsExactly("before", "after");
            assertThat(second.kinesis()
                            .listShards(request -> request.nextToken(token))
                            .shards())
                    .hasSize(1);
        }
    }

    @Test
    void anotherServersIteratorIsInvalid() {
        String foreign = TestStream.create(Server.shared().kinesis(), 1).iterator(ShardIteratorType.LATEST);

        try (Server server = start()) {
            assertInvalid(() -> server.kinesis().getRecords(request -> request.shardIterator(foreign)))
                    .isEqualTo("Invalid ShardIterator.");
        }
    }

    private Server start() {
        return Launch.on(data).inOwnProcess().start();
    }

    private TestStream createAndKill(int shards) {
        try (Server server = start()) {
            return TestStream.create(server.kinesis(), shards);
        }
    }
}
