package dev.millrace.bench.replay;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import dev.millrace.bench.endpoint.Endpoint;
import dev.millrace.bench.load.Batch;
import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.load.Measurement;
import dev.millrace.bench.load.Outcome;
import dev.millrace.bench.load.Shard;
import dev.millrace.bench.load.Workload;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * Puts records at a steady rate, and times each from the moment that it was due to its arrival at each subscriber. So a
 * stall counts against every record that it holds up, and not only against the one that met it.
 */
public final class FanOutRun implements AutoCloseable {
    /** A record starts with its run's mark and the time that it was due. */
    public static final int STAMP_BYTES = 2 * Long.BYTES;

    /** A subscription lasts five minutes. */
    public static final Duration LONGEST = Duration.ofMinutes(4);

    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final SplittableRandom random = new SplittableRandom();
    // Tells our records from those of other writers to the stream.
    private final long mark = random.nextLong();
    private final byte[] data;
    private final String stream;
    private final int consumers;
    private final ReplayDriver driver;
    private final Deque<ReplayConnection> idle = new ArrayDeque<>();
    private final int connections;

    // Guarded by this, as is idle.
    private Histogram latencyNanos = new Histogram(3);
    private Outcome total = Outcome.done(0, 0);
    private int unsubscribed;
    private @Nullable Throwable failure;

    public FanOutRun(Endpoint endpoint, Workload workload, List<Shard> shards, List<String> consumerArns) {
        data = new byte[workload.recordBytes()];
        random.nextBytes(data);
        stream = shards.get(0).stream();
        consumers = consumerArns.size();
        connections = workload.connections();
        unsubscribed = consumers * shards.size();
        driver = new ReplayDriver(endpoint, workload, List.of());
        Stream.generate(driver::newConnection).limit(connections).forEach(idle::add);
        JsonFactory factory = Bodies.factoryOf(workload.encoding());
        for (String consumer : consumerArns) {
            shards.forEach(shard -> driver.subscribe(consumer, shard.id(), new EventReader(factory, new Arrivals())));
        }
    }

    /** Returns once every acknowledged record has reached every consumer. */
    public Measurement putSteadily(int recordsPerSecond, Duration duration) {
        await("every subscription to begin", () -> unsubscribed == 0);
        long startNanos = System.nanoTime();
        for (long sent = 0; sent < duration.toMillis() * recordsPerSecond / 1000; sent++) {
            long dueNanos = startNanos + sent * 1_000_000_000 / recordsPerSecond;
            for (long early; (early = dueNanos - System.nanoTime()) > 0; ) {
                LockSupport.parkNanos(early);
            }
            put(dueNanos);
        }
        return finish(startNanos);
    }

    @Override
    public void close() {
        driver.close();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // answered() takes the failure too.
    private void put(long dueNanos) {
        ReplayConnection connection = takeConnection();
        ByteBuffer.wrap(data).putLong(mark).putLong(dueNanos);
        connection
                .put(stream, new Batch.Entry(Long.toHexString(random.nextLong()), data))
                .whenComplete((outcome, thrown) -> answered(connection, outcome, thrown));
    }

    private synchronized ReplayConnection takeConnection() {
        await("a put to be answered", () -> !idle.isEmpty());
        return idle.remove();
    }

    private synchronized void answered(ReplayConnection connection, Outcome outcome, @Nullable Throwable thrown) {
        if (thrown == null) {
            total = total.plus(outcome);
            idle.add(connection);
        } else {
            failure = thrown instanceof CompletionException ? thrown.getCause() : thrown;
        }
        notifyAll();
    }

    private synchronized Measurement finish(long startNanos) {
        await(
                "every record to reach every consumer",
                () -> idle.size() == connections && latencyNanos.getTotalCount() >= total.records() * consumers);
        Measurement measured = new Measurement(total, Duration.ofNanos(System.nanoTime() - startNanos), latencyNanos);
        total = Outcome.done(0, 0);
        latencyNanos = new Histogram(3);
        return measured;
    }

    private synchronized void await(String what, BooleanSupplier condition) {
        long deadlineNanos = System.nanoTime() + TIMEOUT.toNanos();
        while (failure == null && !condition.getAsBoolean()) {
            long leftNanos = deadlineNanos - System.nanoTime();
            if (leftNanos <= 0) {
                throw new BenchFailure("waited %d s for %s".formatted(TIMEOUT.toSeconds(), what));
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, leftNanos);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new BenchFailure("interrupted while waiting for " + what);
            }
        }
        if (failure != null) {
            throw failure instanceof BenchFailure known ? known : new BenchFailure("a put failed", failure);
        }
    }

    private final class Arrivals implements EventReader.Listener {
        @Override
        public void subscribed() {
            update(() -> unsubscribed--);
        }

        @Override
        public void arrived(byte[] arrivedData) {
            long nowNanos = System.nanoTime();
            ByteBuffer stamp = ByteBuffer.wrap(arrivedData);
            if (stamp.remaining() >= STAMP_BYTES && stamp.getLong() == mark) {
                update(() -> latencyNanos.recordValue(nowNanos - stamp.getLong()));
            }
        }

        @Override
        public void failed(BenchFailure reason) {
            update(() -> failure = requireNonNullElse(failure, reason));
        }

        private void update(Runnable change) {
            synchronized (FanOutRun.this) {
                change.run();
                FanOutRun.this.notifyAll();
            }
        }
    }
}
