package dev.millrace.acceptance.soak;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TcpProxy;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import software.amazon.awssdk.core.exception.SdkException;

/**
 * Everything at once, through trouble, in rounds of a minute. Only {@code scripts/soak} runs it.
 *
 * <p>Each round ends with a jump of the clock, so that records expire, data keys change and idle shards merge as they would
 * over months. Nodes are killed only in the first two fifths, since a restart would hide a leak.
 */
@Timeout(value = 7, unit = TimeUnit.DAYS)
@Tag("integration")
class Soak {
    private static final int ROUNDS = Integer.getInteger("soak.minutes", 15);
    private static final int ROUNDS_WITH_KILLS = ROUNDS * 2 / 5;
    private static final int KINDS_OF_ROUND = 3;
    // A record outlives one jump and not two. So does the peak that an on-demand stream keeps its shards for.
    private static final Duration JUMP = Duration.ofDays(16);
    private static final Duration RETENTION = Duration.ofDays(20);

    private final long seed = Long.getLong("soak.seed", 1);
    private final Random random = new Random(seed);
    private final Acknowledgements acknowledgements = new Acknowledgements();

    @AutoClose
    private Deployment deployment;

    @AutoClose
    private Consumers consumers;

    @AutoClose
    private Producers producers;

    private long roundBeganNanos;

    @Test
    void everyAcknowledgedRecordReachesEveryConsumerAndNothingKeepsGrowing() throws Exception {
        deployment = new Deployment("kafka".equals(System.getProperty("soak.store")));
        TestStream stream =
                TestStream.createOnDemand(deployment.house().server().kinesis()).encrypt("alias/soak");
        stream.kinesis()
                .increaseStreamRetentionPeriod(
                        request -> request.streamName(stream.name()).retentionPeriodHours((int) RETENTION.toHours()));
        consumers = new Consumers(deployment, stream);
        producers = new Producers(deployment.clients().stream().map(stream::via).toList(), acknowledgements);
        // A KCL worker ends itself if its start meets an outage.
        consumers.awaitReadersHave(eventually().until(acknowledgements::acknowledged, events -> !events.isEmpty()));
        Footprint footprint = new Footprint(deployment);
        List<Integer> openShards = new ArrayList<>();

        for (int round = 0; round < ROUNDS; round++) {
            BitSet aboutToExpire = acknowledgements.acknowledged();
            String trouble = play(round);
            producers.assertRunning();
            producers.awaitCalm();
            consumers.awaitReadersHave(aboutToExpire);
            openShards.add(retrying().until(() -> stream.openShards().size(), count -> true));
            System.out.printf(
                    "Minute %d, %s: %s; %d shards%n  %s%n",
                    round + 1, trouble, acknowledgements, openShards.get(round), footprint.sample());
            if (round < ROUNDS - 1) {
                jump(round < ROUNDS_WITH_KILLS);
            }
        }
        producers.close();

        System.out.printf(
                "Seed %d: %s; %d kills; %d shards closed%n",
                seed,
                acknowledgements,
                deployment.nodes().stream().mapToInt(Node::kills).sum(),
                consumers.finishedShards());
        List<String> findings = new ArrayList<>(consumers.violations(acknowledgements));
        // The first third of the last life is for warming up.
        findings.addAll(footprint.growing(Math.max(KINDS_OF_ROUND, (ROUNDS - ROUNDS_WITH_KILLS) / 3)));
        deployment.nodes().forEach(node -> node.defects().stream().limit(5).forEach(findings::add));
        assertThat(findings).isEmpty();
        assertThat(openShards).as("a stream that scales out and in").containsSubsequence(5, 4);
        deployment.assertStopsCleanly();
    }

    /** Has 20 s of trouble and then calm, and returns what the trouble was. */
    private String play(int round) throws IOException {
        roundBeganNanos = System.nanoTime();
        boolean kills = round < ROUNDS_WITH_KILLS;
        int kind = round % KINDS_OF_ROUND;
        TcpProxy.Mode outage = round / KINDS_OF_ROUND % 2 == 0 ? TcpProxy.Mode.CLOSED : TcpProxy.Mode.HANGING;
        producers.setHot(kind == 0);
        awaitSecond(2);
        String trouble = switch (kind) {
            case 0 -> "a hot key, and buckets " + outage(deployment.buckets(), outage, kills);
            case 1 -> fullDisk(kills);
            default -> "functions " + outage(deployment.functions(), outage, kills);
        };
        // A kill forgets the traffic, and the hot key needs over 30 s to split its shard.
        if (kills && kind != 0) {
            awaitSecond(30 + random.nextDouble(15));
            kill().start();
        }
        awaitSecond(55);
        return trouble + (kills ? ", with kills" : "");
    }

    private String outage(TcpProxy proxy, TcpProxy.Mode mode, boolean kills) throws IOException {
        proxy.set(mode);
        if (kills) {
            awaitSecond(3 + random.nextDouble(6));
            kill().start();
        }
        awaitSecond(22);
        proxy.set(TcpProxy.Mode.OPEN);
        return mode.name().toLowerCase(Locale.ROOT);
    }

    private String fullDisk(boolean kills) throws IOException {
        int doubtsBefore = acknowledgements.inDoubt().cardinality();
        keepDiskFullUntilSecond(8 + random.nextDouble(4));

        Optional<Node> killed = kills ? Optional.of(kill()) : Optional.empty();
        killed.filter(node -> deployment.startsOnAFullDisk()).ifPresent(Node::start);
        keepDiskFullUntilSecond(22);
        // On a busy machine the first failure may come later than that.
        eventually().alias("a put fails on a full disk").until(() -> {
            deployment.fillDisk();
            return acknowledgements.inDoubt().cardinality() > doubtsBefore;
        });
        deployment.freeDisk();
        killed.filter(node -> !deployment.startsOnAFullDisk()).ifPresent(Node::start);
        return "a full disk";
    }

    /** A kill follows at once, and so falls among the merges and trims that it sets off. */
    private void jump(boolean kills) {
        Server server = deployment.house().server();

        CompletableFuture<Instant> jump =
                CompletableFuture.supplyAsync(() -> server.advanceClock(JUMP), task -> new Thread(task).start());
        if (kills) {
            roundBeganNanos = System.nanoTime();
            awaitSecond(0.05 + random.nextDouble(0.3));
            kill().start();
        } else {
            jump.join();
        }
    }

    private Node kill() {
        Node node = deployment.nodes().get(random.nextInt(deployment.nodes().size()));
        node.kill();
        return node;
    }

    /** Whatever a trim frees is taken too. */
    private void keepDiskFullUntilSecond(double second) {
        eventually().until(() -> {
            deployment.fillDisk();
            return isPast(second);
        });
    }

    private void awaitSecond(double second) {
        eventually().until(() -> isPast(second));
    }

    private boolean isPast(double second) {
        return System.nanoTime() - roundBeganNanos >= second * 1e9;
    }

    private static ConditionFactory retrying() {
        return eventually().ignoreExceptionsInstanceOf(SdkException.class);
    }
}
