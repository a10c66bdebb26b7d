package dev.millrace.acceptance.triggers;

import static dev.millrace.acceptance.harness.Await.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("store")
class OrderTest {
    private static final BigInteger MIDDLE = BigInteger.ONE.shiftLeft(127);
    private static final int KEYS = 20;

    @Test
    void aMergedChildWaitsForBothParentsWhileOtherShardsGoOn() {
        Server server = Server.shared();
        TestStream stream = TestStream.create(server.kinesis(), 3);
        AtomicBoolean cured = new AtomicBoolean();
        Handler handler = Handler.answering(
                event -> Handler.isPoisoned(event) && !cured.get() ? TestFunction.thrown() : Handler.DONE);

        try (TestTrigger trigger = TestTrigger.create(server, stream.arn(), handler, "StartingPosition: 'LATEST'")) {
            stream.put("first parent", request -> request.explicitHashKey("0"));
            stream.put("poison", request -> request.explicitHashKey(MIDDLE.toString()));
            stream.merge(0, 1);
            stream.put("child", request -> request.explicitHashKey("0"));
            stream.put(
                    "other",
                    request -> request.explicitHashKey(
                            MIDDLE.add(MIDDLE.shiftRight(1)).toString()));

            assertThat(trigger.flush()).contains("Function call failed");
            assertThat(handler.texts()).containsOnly("first parent", "poison", "other");
            cured.set(true);
            assertThat(trigger.flush()).isEmpty();
            assertThat(handler.texts()).endsWith("poison", "child");
        }
    }

    @Test
    void aShardHasAsManyCallsAtOnceAsItsFactor() {
        Server server = Server.shared();
        TestStream stream = TestStream.create(server.kinesis(), 1);
        putRound(stream, 0);
        CompletableFuture<StubServer.Reply> released = new CompletableFuture<>();
        Handler handler = Handler.answering(event -> released.join());

        try (TestTrigger trigger = TestTrigger.create(server, stream.arn(), handler, "ParallelizationFactor: 3")) {
            eventually().until(() -> handler.batches().size() == 3);
            trigger.update("Enabled: false");
            assertThat(trigger.describe().state()).isEqualTo("Disabling");
            released.complete(Handler.DONE);

            assertThat(trigger.settle().describe().state()).isEqualTo("Disabled");
            assertThat(handler.texts()).hasSize(KEYS).doesNotHaveDuplicates();
        }
    }

    @Test
    void aFailureBlocksOnlyItsLaneAndEachLaneKeepsItsPlaceThroughAKill() {
        Launch launch = Launch.on(Repository.newScratchDirectory()).inOwnProcess();
        AtomicBoolean cured = new AtomicBoolean();
        Handler handler = Handler.answering(event ->
                Handler.textsOf(event).contains("k0:0") && !cured.get() ? TestFunction.thrown() : Handler.DONE);
        String id;
        try (Server server = launch.start()) {
            TestStream stream = TestStream.create(server.kinesis(), 1);
            TestTrigger trigger =
                    TestTrigger.create(server, stream.arn(), handler, "BatchSize: 1, ParallelizationFactor: 4");
            id = trigger.id();
            putRound(stream, 0);
            putRound(stream, 1);
            assertThat(trigger.flush()).contains("Function call failed");
            assertThat(handler.texts()).doesNotContain("k0:1").anyMatch(text -> text.endsWith(":1"));
        }
        cured.set(true);

        try (Server server = launch.start()) {
            assertThat(new TestTrigger(server, id).flush()).isEmpty();
            assertThat(handler.texts())
                    .filteredOn(text -> !text.equals("k0:0"))
                    .hasSize(2 * KEYS - 1)
                    .doesNotHaveDuplicates();
        }
    }

    @Tag("integration")
    @Test
    void eachKeyStaysInOrderThroughFailuresReshardsUpdatesAndKills() {
        Launch launch = Launch.on(Repository.newScratchDirectory()).inOwnProcess();
        Random faults = new Random(7);
        Map<String, Integer> next = new ConcurrentHashMap<>();
        List<String> early = new CopyOnWriteArrayList<>();
        Handler handler = Handler.answering(event -> {
            if (faults.nextInt(10) == 0) {
                return TestFunction.thrown();
            }
            for (String text : Handler.textsOf(event)) {
                int round = Integer.parseInt(text.substring(text.indexOf(':') + 1));
                String key = text.substring(0, text.indexOf(':'));
                if (round > next.getOrDefault(key, 0)) {
                    early.add(text);
                }
                next.merge(key, round + 1, Math::max);
            }
            return Handler.DONE;
        });
        List<BiConsumer<TestStream, TestTrigger>> changes = List.of(
                (stream, trigger) -> stream.split(0, MIDDLE),
                (stream, trigger) -> trigger.update("ParallelizationFactor: 5"),
                (stream, trigger) -> stream.merge(1, 2));
        String name = TestStream.newName();
        String id = null;
        int round = 0;

        for (BiConsumer<TestStream, TestTrigger> change : changes) {
            try (Server server = launch.start()) {
                TestStream stream = new TestStream(server.kinesis(), name);
                if (id == null) {
                    stream.create(request -> request.shardCount(1));
                    id = TestTrigger.create(
                                    server,
                                    stream.arn(),
                                    handler,
                                    "BatchSize: 7, ParallelizationFactor: 3, BisectBatchOnFunctionError: true")
                            .id();
                }
                int calls = handler.function().calls().size();
                for (int step = 0; step < 20; step++) {
                    putRound(stream, round++);
                    if (step == 10) {
                        change.accept(stream, new TestTrigger(server, id));
                    }
                }
                eventually().until(() -> handler.function().calls().size() > calls + 20);
            }
        }

        try (Server server = launch.start()) {
            TestTrigger trigger = new TestTrigger(server, id);
            eventually().until(() -> trigger.flush().isEmpty());
        }
        assertThat(early).isEmpty();
        assertThat(next.values()).hasSize(KEYS).containsOnly(round);
    }

    private static void putRound(TestStream stream, int round) {
        assertThat(stream.putAll(IntStream.range(0, KEYS)
                                .mapToObj(key -> TestStream.entry("k" + key, ("k" + key + ":" + round).getBytes(UTF_8)))
                                .toList())
                        .failedRecordCount())
                .isZero();
    }
}
