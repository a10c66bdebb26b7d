package dev.millrace.delivery.consumer;

import static dev.millrace.delivery.consumer.WorkerScheduler.NEVER;

import dev.millrace.access.keys.KeyException;
import dev.millrace.base.Reason;
import dev.millrace.delivery.consumer.BatchReader.End;
import dev.millrace.delivery.consumer.BatchReader.Offset;
import dev.millrace.delivery.consumer.WorkerScheduler.Wait;
import dev.millrace.delivery.scheduling.FailureKind;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.wire.auth.Refusal;
import java.io.IOException;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Delivers a share of one shard's keys in order, one batch at a time, when the batch is full or its window has passed.
 * A worker holds no records between its runs, so a loop's memory grows with its threads and not with its shards.
 */
final class ShardWorker<R> {
    private static final long TIME_SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long SHORT_WAIT_MILLIS = 200;

    private final ConsumerSource source;
    private final ConsumerPolicy policy;
    private final BatchHandler<R> handler;
    private final ConsumerMonitor monitor;
    private final InstantSource clock;
    private final Runnable requireOwnership;
    private final BatchReader.SharedShard shared;
    private final int shard;
    private final int index;
    private final BatchRetrier<R> retrier;

    // All of this worker's records before the offset are delivered or given up. Any thread may read these two.
    private volatile Offset offset;
    private volatile boolean finished;

    private @Nullable PendingBatch pending;
    private long deniedSinceMillis = NEVER;

    /** A batch that waits for its window. Its records are counted as they arrive, and read again when it is due. */
    private record PendingBatch(Offset end, int count, long bytes, long firstMillis) {}

    ShardWorker(
            ConsumerSource source,
            ConsumerPolicy policy,
            BatchHandler<R> handler,
            ConsumerMonitor monitor,
            InstantSource clock,
            Runnable requireOwnership,
            BatchReader.SharedShard shared,
            int index,
            long position) {
        this.source = source;
        this.policy = policy;
        this.handler = handler;
        this.monitor = monitor;
        this.clock = clock;
        this.requireOwnership = requireOwnership;
        this.shared = shared;
        this.index = index;
        shard = shared.shard.index();
        retrier = new BatchRetrier<>(policy, handler, monitor, clock, requireOwnership, shared.shard.name());
        offset = new Offset(position, 0);
    }

    /** Returns the position to commit. After a restart, a partly delivered aggregate is delivered again in full. */
    long position() {
        return offset.position();
    }

    boolean isFinished() {
        return finished;
    }

    /** Works for about one time slice. It throws nothing, since the scheduler would then never run it again. */
    Wait run(WorkerScheduler scheduler) {
        try {
            try {
                Wait wait = deliver(scheduler);
                deniedSinceMillis = NEVER;
                return wait;
            } catch (Refusal | KeyException e) {
                boolean ours = FailureKind.of(e) == FailureKind.OURS;
                if (!ours) {
                    skipExpired();
                }
                return backOff(new WorkerError("Cannot access the stream", Reason.of(e), ours));
            }
        } catch (CancellationException movedOrStopping) {
            return Wait.until(clock.millis() + SHORT_WAIT_MILLIS);
        } catch (IOException | RuntimeException | Error e) {
            WorkerError error = new WorkerError("Internal error", Reason.of(e), true);
            monitor.trace(error, e);
            return backOff(error);
        }
    }

    private Wait backOff(WorkerError error) {
        if (error.ours()) {
            deniedSinceMillis = NEVER;
            retrier.restartGrace();
        }
        return retrier.backOff(error, NEVER);
    }

    /** A consumer that may not read must not keep its source from being trimmed. */
    private void skipExpired() {
        long now = clock.millis();
        deniedSinceMillis = Math.min(deniedSinceMillis, now);
        if (now - deniedSinceMillis < BatchRetrier.GRACE_MILLIS) {
            return;
        }
        ConsumerSource.Snapshot snapshot = source.snapshot();
        long firstKept = snapshot.positionAt(shard, snapshot.horizon(now));
        if (firstKept > position()) {
            // Without their keys the records cannot be assigned to workers, so the first worker counts them all.
            if (index == 0) {
                long records = snapshot.measure(shard, position(), snapshot.horizon(now), Long.MAX_VALUE)
                        .records();
                monitor.expired(records, "They expired while the stream could not be accessed");
            }
            offset = new Offset(firstKept, 0);
            pending = null;
            retrier.reset();
        }
    }

    private Wait deliver(WorkerScheduler scheduler) throws IOException {
        ConsumerSource.Snapshot snapshot = source.snapshot();
        snapshot.requireAccess();
        if (snapshot.shards().find(shard).isEmpty()) {
            throw new CancellationException("The shard has expired");
        }
        boolean due = pending != null;
        if (pending != null) {
            BatchReader<R> more = new BatchReader<>(snapshot, policy, handler, shared, index, pending.end());
            more.fill(scheduler.flushMillis() != Job.NO_FLUSH, monitor, clock);
            if (!isDue(pending, more, scheduler.flushMillis())) {
                return awaitWindow(pending, more, snapshot);
            }
            pending = null;
        }
        BatchReader<R> reader = new BatchReader<>(snapshot, policy, handler, shared, index, offset);
        for (long start = System.nanoTime(); !scheduler.isStopped(); ) {
            requireOwnership.run();
            reader.fill(scheduler.flushMillis() != Job.NO_FLUSH, monitor, clock);
            moveTo(reader);
            if (reader.end() == End.NOT_REACHED && !reader.hasFullBatch()) {
                if (reader.count() > 0) {
                    // Yielding now would discard a partial batch, and the next run would read it again.
                    continue;
                }
            } else if (reader.count() == 0) {
                return awaitRecords(reader, snapshot, NEVER);
            } else {
                PendingBatch empty =
                        new PendingBatch(offset, 0, 0, reader.peek(1).get(0).arrivalMillis());
                if (!due && !retrier.hasOpenBatch() && !isDue(empty, reader, scheduler.flushMillis())) {
                    return awaitWindow(empty, reader, snapshot);
                }
                due = false;
                Optional<Wait> wait = retrier.advance(reader, snapshot);
                moveTo(reader);
                if (wait.isPresent()) {
                    return wait.get();
                }
            }
            if (System.nanoTime() - start > TIME_SLICE_NANOS) {
                break;
            }
        }
        return Wait.NONE;
    }

    private void moveTo(BatchReader<R> reader) {
        offset = reader.offset();
        monitor.activity.filtered(reader.takeFiltered());
    }

    private boolean isDue(PendingBatch batch, BatchReader<R> more, long flushMillis) {
        return policy.isFull(batch.count() + more.count(), batch.bytes() + more.bytes())
                || more.end() == End.CLOSED
                || policy.windowMillis() == 0
                || batch.firstMillis() <= Math.max(flushMillis, clock.millis() - policy.windowMillis());
    }

    private Wait awaitWindow(PendingBatch batch, BatchReader<R> more, ConsumerSource.Snapshot snapshot) {
        int count = batch.count() + more.count();
        long bytes = batch.bytes() + more.bytes();
        more.remove(more.count());
        pending = new PendingBatch(more.offset(), count, bytes, batch.firstMillis());
        return awaitRecords(more, snapshot, batch.firstMillis() + policy.windowMillis());
    }

    private Wait awaitRecords(BatchReader<R> reader, ConsumerSource.Snapshot snapshot, long untilMillis) {
        return switch (reader.end()) {
            case NOT_REACHED -> Wait.NONE;
            case READ_LIMIT -> Wait.until(Math.min(untilMillis, clock.millis() + SHORT_WAIT_MILLIS));
            case TIP ->
                new Wait(
                        untilMillis,
                        snapshot.awaitRecords(shard, reader.offset().position()),
                        null);
            case SEALED -> new Wait(untilMillis, snapshot.awaitChange(), null);
            case CLOSED -> {
                finished = true;
                yield Wait.until(NEVER);
            }
        };
    }
}
