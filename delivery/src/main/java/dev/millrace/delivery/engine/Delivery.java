package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.LogSource;
import dev.millrace.delivery.source.Source;

import static java.util.Objects.requireNonNull;

import dev.millrace.delivery.activity.DeliveryActivity;
import dev.millrace.delivery.scheduling.FailureKind;
import dev.millrace.delivery.scheduling.JobName;
import dev.millrace.delivery.scheduling.RetryLater;
import dev.millrace.store.LogId;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves one feed's records to one sink, exactly once. It is used by one thread at a time.
 *
 * <p>A batch takes three steps: store the intent, write to the sink, and clear the intent. After a crash or a failure
 * the stored intent is written again, which the sink makes harmless. On a route with a {@link Processor}, batches are made of
 * what that has put out.
 */
public final class Delivery implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Delivery.class);

    private final Engine engine;
    private final LogId stageLog;
    private final Cursor cursor;
    private final ProcessorRunner stager;
    private final Expiry expiry;
    private final Alarm alarm = new Alarm();

    private final DeliveryActivity activity;
    private @Nullable Drain drain;

    /** {@code feedKey} starts the keys of the feed's checkpoints, and {@code name} is that of the job. */
    public Delivery(Engine engine, String feedKey, UUID id, JobName name) {
        this.engine = engine;
        this.stageLog = stageLogOf(id);
        this.cursor = new Cursor(engine, feedKey, id, name);
        this.activity = cursor.activity();
        this.expiry = new Expiry(cursor, engine.store().clock());
        this.stager = new ProcessorRunner(engine, cursor, stageLog, expiry);
    }

    /** Names the log, of one shard, that must exist before a route has a stage. */
    public static LogId stageLogOf(UUID delivery) {
        return SpoolState.logOf(delivery);
    }

    /**
     * Stages one batch, or delivers one, if any is due. Records that had arrived by {@code flushMillis} are.
     *
     * @return whether more may be due at once
     */
    public boolean step(Source feed, Route route, long flushMillis) throws IOException {
        alarm.ring();
        try {
            boolean more = advance(feed, route, flushMillis);
            expiry.noteNotFailing();
            return more;
        } catch (IOException | RuntimeException | Error e) {
            noteFailure(feed, route.buffering(), e);
            throw e;
        }
    }

    /** Lets expired records go if the destination has been failing for long. Any other failure starts that time anew. */
    public void noteFailure(Source feed, Buffering buffering, Throwable failure) {
        cursor.checkWanted();
        if (FailureKind.of(failure) == FailureKind.DESTINATION) {
            expiry.noteFailure(feed, buffering);
        } else if (FailureKind.of(failure) == FailureKind.OURS) {
            expiry.noteNotFailing();
        }
    }

    /** Whether a step with the last one's feed and route would find nothing to do. It does not block. */
    public boolean isIdle(long nowMillis) {
        return alarm.isQuiet(nowMillis);
    }

    /** Delivers what is staged, for a feed that is gone. Returns whether more is due. */
    public boolean stepWithoutFeed(Route route) throws IOException {
        Checkpoint checkpoint = cursor.refresh();
        if (checkpoint.hasIntentOfFeed()) {
            expiry.dropFeed(null, "Their stream was deleted");
            return true;
        }
        if (checkpoint.staged().buffers().isEmpty()) {
            return false;
        }
        route.sink().requireAllowed();
        if (checkpoint.intent() == null) {
            deliverStaged(route, checkpoint.staged().buffers());
        } else {
            replay(stageFeed(), route.sink());
        }
        expiry.noteNotFailing();
        return true;
    }

    /** Begins a drain, or returns the one that is under way for the same cause. */
    public Drain drain(Drain.Cause cause) {
        if (drain == null || drain.cause() != cause) {
            cursor.resumeRetries();
            drain = new Drain(this, cursor, expiry, engine.store().clock(), cause);
        }
        return drain;
    }

    /** Forgets a drain, since the delivery goes on after all. */
    public void cancelDrain() {
        drain = null;
        cursor.resumeRetries();
    }

    /** Counts all that waits as expired, for a delivery that can never begin. */
    public void dropAll(Source feed, String why) {
        expiry.dropFeed(feed, why);
    }

    /** Clears away what is half written of the batch under way, which there must be. */
    void abandon(Sink sink) throws IOException {
        // Clearing away reads no record, so any feed will do.
        try (Batch batch = batchOf(stageFeed(), true)) {
            sink.abandon(batch);
        }
    }

    @Override
    public void close() {
        alarm.cancel();
    }

    private boolean advance(Source feed, Route route, long flushMillis) throws IOException {
        if (!cursor.refresh().reads(feed)) {
            follow(feed);
            return true;
        }
        Intent begun = cursor.current().intent();
        route.sink().requireAllowed();
        if (begun != null) {
            replay(feed, route.sink());
            return true;
        }
        if (stager.resume(feed, route)) {
            return true;
        }
        long now = engine.store().clock().millis();
        Backlog backlog = cursor.backlog();
        long knownBytes = backlog.bytes();
        Buffering intake = route.intake();
        boolean caughtUp = intake.perShard()
                ? backlog.fill(feed, intake.bytes(), engine.batchBytes())
                : backlog.extend(feed, Long.MAX_VALUE, intake.bytes());
        boolean anyNew = backlog.bytes() > knownBytes;

        activity.waitingSince(backlog.oldestMillis());
        List<Intent.Range> due = takeDue(backlog, intake, Math.max(flushMillis, now - intake.waitMillis()));

        if (!due.isEmpty() && route.stage() != null) {
            stage(feed, route, Intent.ofRanges(due), backlog.frontier(), flushMillis);
        } else if (!due.isEmpty()) {
            deliver(feed, route.sink(), Intent.ofRanges(due), backlog.frontier());
        }

        activity.waitingSince(backlog.oldestMillis());
        // While the stage works off a backlog, its buffers wait for the records that would have reached them in time.
        long reached = caughtUp || due.isEmpty() ? now : Intent.ofRanges(due).oldestMillis();
        SpoolState staged = cursor.current().staged();
        boolean anyStaged =
                deliverStaged(route, staged.due(route.buffering(), reached, caughtUp ? flushMillis : Long.MIN_VALUE));
        if (!anyNew && due.isEmpty() && !anyStaged) {
            alarm.set(
                    feed,
                    backlog.positions(),
                    Math.min(
                            after(backlog.oldestMillis(), intake),
                            after(staged.earliestStartMillis(), route.buffering())));
        }
        return !caughtUp;
    }

    /** Positions mean nothing in a feed that was made anew. A checkpoint before version 3 names no feed, and adopts this one. */
    private void follow(Source feed) {
        Checkpoint checkpoint = cursor.current();
        if (checkpoint.feedId() != null) {
            expiry.dropFeed(null, "Their source was deleted and made anew");
            LOG.error(
                    "{} reads its source from the start, because that was deleted and made anew."
                            + " Records of the old one that it had not yet seen are lost",
                    cursor.job());
            checkpoint = cursor.current().with(ShardOffsets.BEGINNING);
        }
        cursor.store(checkpoint.reading(feed.id()));
        cursor.forgetBacklog();
    }

    /** Where the shards share a buffer, all of it is due as soon as any of it is. */
    private static List<Intent.Range> takeDue(Backlog backlog, Buffering intake, long dueMillis) {
        boolean allDue =
                !intake.perShard() && (backlog.bytes() >= intake.bytes() || backlog.oldestMillis() <= dueMillis);
        return backlog.take(allDue ? Long.MAX_VALUE : dueMillis);
    }

    /** A stage that cannot work must not hold back what it has put out before. */
    private void stage(Source feed, Route route, Intent input, ShardOffsets past, long flushMillis) throws IOException {
        try {
            stager.begin(feed, route, input, past);
        } catch (RetryLater | CancellationException e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            Checkpoint checkpoint = cursor.refresh();
            if (checkpoint.intent() == null) {
                deliverStaged(
                        route,
                        checkpoint
                                .staged()
                                .due(route.buffering(), engine.store().clock().millis(), flushMillis));
            }
            throw e;
        }
    }

    private static long after(long startMillis, Buffering buffering) {
        return startMillis == Long.MAX_VALUE ? startMillis : startMillis + buffering.waitMillis();
    }

    private boolean deliverStaged(Route route, List<SpoolState.Buffer> due) throws IOException {
        if (!due.isEmpty()) {
            deliver(
                    stageFeed(),
                    route.sink(),
                    Intent.ofBuffers(due),
                    cursor.current().frontier());
        }
        return !due.isEmpty();
    }

    private void deliver(Source feed, Sink sink, Intent intent, ShardOffsets past) throws IOException {
        try {
            cursor.store(cursor.current().beginning(intent.with(sink.terms(null)), past));
        } catch (RuntimeException | Error e) {
            cursor.forget();
            throw e;
        }
        intent.noteTakenFrom(feed);
        write(feed, sink, false);
    }

    private void replay(Source feed, Sink sink) throws IOException {
        Checkpoint checkpoint = cursor.current();
        Intent intent = requireNonNull(checkpoint.intent());
        Attempts attempts = cursor.attempts();
        String terms = sink.terms(intent.terms());
        if (!Objects.equals(terms, intent.terms())) {
            try (Batch batch = batchOf(feed, true)) {
                sink.findFinished(batch);
            }
            cursor.store(checkpoint.with(intent.with(terms)).without(attempts.finished()));
        }
        if (cursor.current().intent() != null) {
            write(feed, sink, true);
        } else {
            count(attempts);
        }
    }

    private void write(Source feed, Sink sink, boolean replay) throws IOException {
        Attempts attempts = cursor.attempts();
        long lost;
        try (Batch batch = batchOf(feed, replay)) {
            sink.deliver(batch);
            lost = batch.recordsLost();
        }
        Checkpoint checkpoint = cursor.current();
        expiry.store(checkpoint.past(requireNonNull(checkpoint.intent())), lost, Expiry.BY_SOURCE);
        count(attempts);
    }

    private void count(Attempts attempts) {
        cursor.countDelivered(attempts);
    }

    private Batch batchOf(Source feed, boolean replay) {
        boolean staged = requireNonNull(cursor.current().intent()).buffers() != null;
        return Batch.of(engine, cursor, expiry, staged ? stageFeed() : feed, replay);
    }

    private Source stageFeed() {
        return LogSource.internal(engine.store().logs(), stageLog, 0, Duration.ZERO);
    }
}
