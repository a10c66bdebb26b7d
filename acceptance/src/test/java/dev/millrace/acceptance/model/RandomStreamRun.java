package dev.millrace.acceptance.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.HashSpace;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;
import software.amazon.awssdk.services.kinesis.model.Shard;
import software.amazon.awssdk.services.kinesis.model.StreamMode;

/** Does random things to a stream on a server of its own, and checks it against a {@link Ledger}. */
final class RandomStreamRun implements AutoCloseable {
    private static final int KEYS = 12;
    private static final int MOST_SHARDS = 12;
    private static final List<Duration> JUMPS = List.of(
            Duration.ofMillis(1),
            Duration.ofMinutes(7),
            Duration.ofHours(5),
            Duration.ofHours(24),
            Duration.ofDays(31));

    private final Random random;
    private final Launch launch;
    private final Ledger ledger = new Ledger();
    private final List<LineageReader> readers;

    private Server server;
    private TestStream stream;
    private Instant now;
    private int retentionHours = 24;

    RandomStreamRun(Path data, Random random) {
        this.random = random;
        launch = Launch.on(data).inOwnProcess().withFrozenClock();
        server = launch.start();
        now = server.now();
        stream = TestStream.create(server.kinesisWithoutRetries(), 1 + random.nextInt(4));
        readers = List.of(new PollingReader(random), new SubscribingReader(stream.register("follower")));
        server.kinesis()
                .updateAccountSettings(request ->
                        request.minimumThroughputBillingCommitment(commitment -> commitment.status("ENABLED")));
    }

    void live(int steps) {
        List<Runnable> urn = new ArrayList<>();
        urn.addAll(Collections.nCopies(40, this::put));
        urn.addAll(Collections.nCopies(18, this::reshard));
        urn.addAll(Collections.nCopies(5, this::switchMode));
        urn.addAll(Collections.nCopies(9, this::jump));
        urn.addAll(Collections.nCopies(4, this::changeRetention));
        urn.addAll(Collections.nCopies(14, () -> pick(readers).catchUpAndCheck(server, stream, ledger)));
        urn.add(this::restart);
        for (int step = 0; step < steps; step++) {
            pick(urn).run();
            assertThat(HashSpace.firstKeys(stream.openShards())).isNotEmpty();
        }
        restart();
        readers.forEach(reader -> reader.catchUpAndCheck(server, stream, ledger));
        new PollingReader(random).catchUpAndCheck(server, stream, ledger);
        new SubscribingReader(stream.register("latecomer")).catchUpAndCheck(server, stream, ledger);
    }

    @Override
    public void close() {
        server.close();
    }

    private void put() {
        List<PutRecordsRequestEntry> entries = IntStream.range(0, 1 + random.nextInt(30))
                .mapToObj(index -> TestStream.entry(
                        "key-" + random.nextInt(KEYS),
                        Integer.toString(ledger.size() + index).getBytes(UTF_8)))
                .toList();
        List<PutRecordsResultEntry> results = stream.putAll(entries).records();
        for (int index = 0; index < entries.size(); index++) {
            PutRecordsRequestEntry entry = entries.get(index);
            ledger.add(new Ledger.Written(
                    entry.partitionKey(),
                    entry.data().asUtf8String(),
                    results.get(index).sequenceNumber(),
                    now));
        }
    }

    private void reshard() {
        List<Shard> open = HashSpace.inOrder(stream.openShards());
        int way = random.nextInt(3);
        if (isOnDemand()) {
            stream.kinesis()
                    .updateStreamWarmThroughput(request ->
                            request.streamName(stream.name()).warmThroughputMiBps(1 + random.nextInt(MOST_SHARDS)));
        } else if (way == 0 && open.size() < MOST_SHARDS) {
            Shard shard = pick(open);
            BigInteger first = HashSpace.firstKey(shard);
            BigInteger tenth = HashSpace.lastKey(shard).subtract(first).divide(BigInteger.TEN);
            stream.split(
                    indexOf(shard),
                    first.add(tenth.multiply(BigInteger.valueOf(1 + random.nextInt(9))))
                            .max(first.add(BigInteger.TWO)));
        } else if (way == 1 && open.size() > 1) {
            int lower = random.nextInt(open.size() - 1);
            stream.merge(indexOf(open.get(lower)), indexOf(open.get(lower + 1)));
        } else {
            int target = random.nextInt((open.size() + 1) / 2, Math.min(MOST_SHARDS, 2 * open.size()) + 1);
            stream.scaleTo(target);
            assertThat(stream.openShards()).hasSize(target);
        }
    }

    private void switchMode() {
        stream.switchTo(isOnDemand() ? StreamMode.PROVISIONED : StreamMode.ON_DEMAND);
    }

    /** The server trims after each jump, and merges what an on-demand stream has not needed. */
    private void jump() {
        now = server.advanceClock(pick(JUMPS));
        ledger.expireBefore(now.minus(Duration.ofHours(retentionHours)));
    }

    private void changeRetention() {
        int hours = pick(List.of(24, 30, 72, 8760));
        if (hours > retentionHours) {
            stream.kinesis()
                    .increaseStreamRetentionPeriod(
                            request -> request.streamName(stream.name()).retentionPeriodHours(hours));
        } else {
            stream.kinesis()
                    .decreaseStreamRetentionPeriod(
                            request -> request.streamName(stream.name()).retentionPeriodHours(hours));
        }
        retentionHours = hours;
        ledger.expireBefore(now.minus(Duration.ofHours(hours)));
    }

    private void restart() {
        if (random.nextBoolean()) {
            server.stop();
        }
        // On Kafka, a node reports the one that was killed before it.
        assertThat(server.filteredLog().lines()).allMatch(line -> line.contains("has been silent for too long"));
        server.close();
        server = launch.start();
        stream = stream.via(server.kinesisWithoutRetries());
        assertThat(server.now()).isEqualTo(now);
    }

    private boolean isOnDemand() {
        return stream.summary().streamModeDetails().streamMode() == StreamMode.ON_DEMAND;
    }

    private static int indexOf(Shard shard) {
        return Integer.parseInt(shard.shardId().substring("shardId-".length()));
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
