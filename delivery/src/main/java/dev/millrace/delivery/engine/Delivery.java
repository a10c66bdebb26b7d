package dev.millrace.delivery.engine;

import static java.util.Objects.requireNonNull;

import dev.millrace.delivery.activity.DeliveryActivity;
import dev.millrace.delivery.scheduling.RetryLater;
import dev.millrace.store.LogId;
import dev.millrace.store.StoreException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CancellationException;

/**
 * Moves one feed's records to one sink, exactly once. It is used by one thread at a time.
 *
 * <p>A batch takes three steps: store the intent, write to the sink, and clear the intent. After a crash or a failure
 * the stored intent is written again, which the sink makes harmless. On a route with a {@link Stage}, batches are made of
 * what that has put out.
 */
public final class Delivery implements AutoCloseable {
    private final Engine engine;
    private final String name;
    private final LogId stageLog;
    private final Cursor cursor;
    private final Stager stager;
    private final Expiry expiry;
    private final Alarm alarm = new Alarm();

    private final DeliveryActivity activity;
    private Attempts attempts;

    /** {@code feedKey} starts the keys of the feed's checkpoints, and {@code name} is that of the job. */
    public Delivery(Engine engine, String feedKey, UUID id, String name) {
        this.engine = engine;
        this.name = name;
        this.stageLog = stageLogOf(id);
        this.cursor = new Cursor(engine, feedKey + id, name);
        this.activity = engine.activities().of(id);
        this.attempts = Attempts.none(activity);
        this.stager = new Stager(engine, cursor, stageLog, activity);
        this.expiry = new Expiry(cursor, engine.store().clock(), name);
    }

    /** Names the log, of one shard, that must exist before a route has a stage. */
    public static LogId stageLogOf(UUID delivery) {
        return Staged.logOf(delivery);
    }

    /**
     * Stages one batch, or delivers one, if any is due. Records that had arrived by {@code flushMillis} are.
     *
     * @return whether more may be due at once
     */
    public boolean step(Feed feed, Route route, long flushMillis) throws IOException {
        alarm.ring();
        try {
            boolean more = advance(feed, route, flushMillis);
            expiry.noteSuccess();
            return more;
        } catch (IOException | RuntimeException | Error e) {
            engine.checkWanted(name);
            // The destination is not to blame for an outage of the store.
            if (!(e instanceof StoreException)) {
                expiry.noteFailure(feed, route.buffering(), attempts.finished());
            }
            throw e;
        }
    }

    /** Whether a step with the last one's feed and route would find nothing to do. It does not block. */
    public boolean isIdle(long nowMillis) {
        return alarm.isQuiet(nowMillis);
    }

    /** Delivers what is staged, for a feed that is gone. Returns whether more is due. */
    public boolean drain(Route route) throws IOException {
        route.sink().requireAllowed();
        Checkpoint checkpoint = cursor.refresh();
        Intent intent = checkpoint.intent();
        if (intent == null) {
            return deliverStaged(route, checkpoint.staged().buffers());
        }
        if (intent.buffers() == null) {
            Intent lost = intent.without(attempts.finished(), checkpoint.staged());
            expiry.store(checkpoint.past(intent).losing(lost == null ? 0 : lost.records()), "Their stream was deleted");
        } else {
            replay(stageFeed(), route.sink());
        }
        return true;
    }

    /** Clears away what is half written of the batch under way, which there must be. */
    public void abandon(Feed feed, Sink sink) throws IOException {
        cursor.refresh();
        try (Batch batch = batchOf(feed, true)) {
            sink.abandon(batch);
        }
    }

    @Override
    public void close() {
        alarm.cancel();
    }

    private boolean advance(Feed feed, Route route, long flushMillis) throws IOException {
        Intent begun = cursor.refresh().intent();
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
        Staged staged = cursor.current().staged();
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

    /** Where the shards share a buffer, all of it is due as soon as any of it is. */
    private static List<Intent.Range> takeDue(Backlog backlog, Buffering intake, long dueMillis) {
        boolean allDue =
                !intake.perShard() && (backlog.bytes() >= intake.bytes() || backlog.oldestMillis() <= dueMillis);
        return backlog.take(allDue ? Long.MAX_VALUE : dueMillis);
    }

    /** A stage that cannot work must not hold back what it has put out before. */
    private void stage(Feed feed, Route route, Intent input, Frontier past, long flushMillis) throws IOException {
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

    private boolean deliverStaged(Route route, List<Staged.Buffer> due) throws IOException {
        if (!due.isEmpty()) {
            deliver(
                    stageFeed(),
                    route.sink(),
                    Intent.ofBuffers(due),
                    cursor.current().frontier());
        }
        return !due.isEmpty();
    }

    private void deliver(Feed feed, Sink sink, Intent intent, Frontier past) throws IOException {
        attempts = Attempts.none(activity);
        try {
            cursor.store(cursor.current().beginning(intent.with(sink.terms(null)), past));
        } catch (RuntimeException | Error e) {
            cursor.forget();
            throw e;
        }
        intent.noteTakenFrom(feed);
        write(feed, sink, false);
    }

    private void replay(Feed feed, Sink sink) throws IOException {
        Checkpoint checkpoint = cursor.current();
        Intent intent = requireNonNull(checkpoint.intent());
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
            countBatch();
        }
    }

    private void write(Feed feed, Sink sink, boolean replay) throws IOException {
        Checkpoint checkpoint = cursor.current();
        long lost;
        try (Batch batch = batchOf(feed, replay)) {
            sink.deliver(batch);
            lost = batch.recordsLost();
        }

        expiry.store(checkpoint.past(requireNonNull(checkpoint.intent())).losing(lost), Expiry.WHILE_FAILING);
        countBatch();
    }

    private void countBatch() {
        activity.delivered(attempts.ledger(), engine.store().clock().millis());
        attempts = Attempts.none(activity);
    }

    private Batch batchOf(Feed feed, boolean replay) {
        boolean staged = requireNonNull(cursor.current().intent()).buffers() != null;
        return Batch.of(engine, cursor, staged ? stageFeed() : feed, replay, attempts);
    }

    private Feed stageFeed() {
        return LogFeed.internal(engine.store().logs(), stageLog, 0, Duration.ZERO);
    }
}
