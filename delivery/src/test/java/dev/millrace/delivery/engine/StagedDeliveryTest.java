package dev.millrace.delivery.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.base.disk.SimulatedDisk;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.delivery.scheduling.JobName;
import dev.millrace.delivery.source.LogSource;
import dev.millrace.delivery.source.Source;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.store.Cluster;
import dev.millrace.store.Entry;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.ManualClock;
import dev.millrace.store.MemoryState;
import dev.millrace.store.ServiceClock;
import dev.millrace.store.SingleNode;
import dev.millrace.store.State;
import dev.millrace.store.Store;
import dev.millrace.store.StoreException;
import dev.millrace.store.Transaction;
import dev.millrace.store.segments.SegmentLogs;
import dev.millrace.store.segments.SegmentSettings;
import dev.millrace.streams.catalog.Catalog;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The protocol of a delivery with a stage, on real logs, with a stage that never gives the same output twice. */
class StagedDeliveryTest implements Processor, Sink, Store {
    private static final Path ROOT = Path.of("/data");
    private static final UUID ID = UUID.randomUUID();
    private static final LogId SOURCE = LogId.random();
    private static final String KEY = "source/";

    private final Random random = new Random(1);
    private final ManualClock realClock = new ManualClock();
    private final State state = new FailingState();
    private final ServiceClock clock = new ServiceClock(realClock, state);
    private final Checkpoints checkpoints = new Checkpoints(this);
    private final Map<String, List<String>> objects = new HashMap<>();
    private final Route route = new Route(this, new Buffering(200, 10_000, true), this);

    private SegmentLogs logs;
    private Delivery delivery;
    private double failureRate;
    private Runnable whileStaging = () -> {};
    private int answers;

    @TempDir
    private Path scratch;

    /** A commit may fail before it takes effect, or after. */
    private final class FailingState extends MemoryState {
        private long revision;

        @Override
        public synchronized boolean commit(Transaction transaction) {
            mayFail();
            boolean holds = conditionsHold(transaction);
            if (holds) {
                apply(transaction, ++revision);
            }
            mayFail();
            return holds;
        }

        @Override
        public CompletableFuture<Void> barrier() {
            return completedFuture(null);
        }
    }

    @BeforeEach
    void start() throws IOException {
        logs = new SegmentLogs(
                new SimulatedDisk(0, ROOT), ROOT, clock, new SegmentSettings(1 << 12, 1 << 16, 16, 0, 1));
        logs.create(SOURCE, 1);
        logs.create(Delivery.stageLogOf(ID), 1);
        state.update(transaction -> checkpoints.startAtBeginning(KEY, ID, transaction));
        delivery = newDelivery();
    }

    @AfterEach
    @Override
    public void close() {
        logs.close();
    }

    @Test
    void eachRecordHasOneOutcomeThroughFailuresRestartsAndTrims() throws IOException {
        failureRate = 0.05;
        for (int id = 0; id < 1500; id++) {
            put(id);
            realClock.advance(Duration.ofMillis(random.nextInt(1000)));
            try {
                delivery.step(feed(), route, Job.NO_FLUSH);
            } catch (StoreException e) {
                delivery = random.nextBoolean() ? newDelivery() : delivery;
            }
            checkpoints.trimStage(KEY, ID);
            logs.trim(SOURCE, checkpoints.passedBy(KEY));
        }
        failureRate = 0;
        flush();

        assertThat(deliveredIds()).isEqualTo(IntStream.range(0, 1500).boxed().toList());
        assertThat(answers).as("some were staged again").isGreaterThan(1500);
        assertThat(feed().measure(0, 0, Long.MAX_VALUE, Long.MAX_VALUE).records())
                .as("what is left of the source")
                .isLessThan(500);
    }

    @Test
    void whatANodeWritesAfterItHasLostTheJobIsNeverSeen() throws IOException {
        put(0);
        Delivery paused = newDelivery();
        whileStaging = () -> {
            whileStaging = () -> {};
            assertThatCode(() -> delivery.step(feed(), route, Job.NO_FLUSH)).doesNotThrowAnyException();
        };

        assertThatThrownBy(() -> paused.step(feed(), route, Job.NO_FLUSH)).isInstanceOf(CancellationException.class);
        put(1);
        flush();

        assertThat(answers).isEqualTo(3);
        assertThat(deliveredIds()).containsExactly(0, 1);
    }

    @Test
    void aDeliveryIsIdleUntilARecordComesOrABufferIsDue() throws IOException {
        delivery.step(feed(), route, Job.NO_FLUSH);
        assertThat(delivery.isIdle(Long.MAX_VALUE - 1)).isTrue();

        put(0);
        assertThat(delivery.isIdle(clock.millis())).isFalse();
        delivery.step(feed(), route, Job.NO_FLUSH);
        delivery.step(feed(), route, Job.NO_FLUSH);

        assertThat(List.of(delivery.isIdle(clock.millis() + 9_999), delivery.isIdle(clock.millis() + 10_000)))
                .containsExactly(true, false);
    }

    @Test
    void stagedRecordsStillWaitWhenTheLogOfTheirSourceIsDeleted() throws IOException {
        put(0);
        delivery.step(feed(), route, Job.NO_FLUSH);

        logs.delete(SOURCE);

        assertThat(checkpoints.hasRecordsWaiting(KEY, ID, feed())).isTrue();
        delivery.stepWithoutFeed(route);
        assertThat(deliveredIds()).containsExactly(0);
        assertThat(checkpoints.hasRecordsWaiting(KEY, ID, feed())).isFalse();
    }

    @Test
    void aCheckpointOfTheFirstFormatIsTakenUp() throws IOException {
        put(0);
        long end = logs.end(SOURCE, 0);
        String stored = """
                \1{"batches":1,"frontier":{"positions":{"0":%d},"nextShard":1},"intent":{"id":"%s","oldestMillis":%d,"records":1,\
                "ranges":[{"shard":0,"from":0,"to":%1$d}],"expired":false}}""".formatted(end, ID, clock.millis());
        state.commit(new Transaction().put("deliveries/" + KEY + ID, stored.getBytes(UTF_8)));
        put(1);

        flush();

        assertThat(deliveredIds()).containsExactly(0, 1);
    }

    @Override
    public Buffering buffering() {
        return new Buffering(100, 0, true);
    }

    @Override
    public long delayMillis() {
        return 0;
    }

    @Override
    public void process(Batch batch, SpoolWriter output) throws IOException {
        whileStaging.run();
        for (Batch.Part part : batch.parts()) {
            forEach(
                    part,
                    record -> output.add(
                            "buffer-" + random.nextInt(4),
                            record.withData(UTF_8.encode(textOf(record) + " " + ++answers))));
        }
    }

    @Override
    public void deliver(Batch batch) throws IOException {
        for (Batch.Part part : batch.parts()) {
            List<String> lines = new ArrayList<>();
            forEach(part, record -> lines.add(textOf(record)));
            mayFail();
            assertThat(objects.put(part.id(), lines))
                    .as("what an earlier attempt wrote")
                    .isIn(null, lines);
            mayFail();
            part.finish();
        }
    }

    @Override
    public void abandon(Batch batch) {}

    @Override
    public Logs logs() {
        return logs;
    }

    @Override
    public State state() {
        return state;
    }

    @Override
    public ServiceClock clock() {
        return clock;
    }

    @Override
    public Cluster cluster() {
        return new SingleNode();
    }

    private Delivery newDelivery() {
        Engine engine = Engines.on(this, new Catalog(state, cluster()), checkpoints, scratch, 1000);
        return new Delivery(engine, KEY, ID, JobName.of("job"));
    }

    private Source feed() {
        return LogSource.internal(logs, SOURCE, 0, Duration.ofDays(1));
    }

    private void put(int id) {
        logs.append(
                        SOURCE,
                        Logs.NO_DATA_KEY,
                        List.of(new Entry(0, new byte[0], Integer.toString(id).getBytes(UTF_8))))
                .join();
    }

    private void flush() throws IOException {
        for (boolean more = true; more; ) {
            more = delivery.step(feed(), route, Long.MAX_VALUE);
        }
    }

    private List<Integer> deliveredIds() {
        return objects.values().stream()
                .flatMap(List::stream)
                .map(line -> Integer.valueOf(line.split(" ", 2)[0]))
                .sorted()
                .toList();
    }

    private void mayFail() {
        if (random.nextDouble() < failureRate) {
            throw new StoreException("As planned");
        }
    }

    private static String textOf(SourceRecord record) {
        return new String(record.bytes(), UTF_8);
    }

    private static void forEach(Batch.Part part, Consumer<SourceRecord> action) throws IOException {
        part.forEach(new Batch.Visitor() {
            @Override
            public void visit(SourceRecord record) {
                action.accept(record);
            }

            @Override
            public void visitDamage(SourceRecord place, String reason) {
                throw new AssertionError(reason);
            }
        });
    }
}
