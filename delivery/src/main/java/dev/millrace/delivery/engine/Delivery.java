package dev.millrace.delivery.engine;

import static java.util.Objects.requireNonNull;

import dev.millrace.streams.catalog.DataStream;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves one stream's records to one sink, exactly once. It is used by one thread at a time.
 *
 * <p>A batch takes three steps: store the intent, write to the sink, and clear the intent. After a crash or a failure
 * the stored intent is written again, which the sink makes harmless.
 */
public final class Delivery {
    private static final Logger LOG = LoggerFactory.getLogger(Delivery.class);

    // After a long stop, a destination that starts a little later than the server must not cost the backlog.
    private static final Duration GRACE = Duration.ofMinutes(10);

    private final Engine engine;
    private final Source source;
    private final String key;
    private final String name;
    private final Sink sink;

    // Both are caches: the backlog starts at the frontier of this very checkpoint.
    private Checkpoints.@Nullable Versioned stored;
    private @Nullable Backlog backlog;

    private long failingSinceMillis = Long.MAX_VALUE;

    /** {@code name} is that of its job. */
    public Delivery(Engine engine, Source source, UUID id, String name, Sink sink) {
        this.engine = engine;
        this.source = source;
        this.key = source.key() + id;
        this.name = name;
        this.sink = sink;
    }

    /**
     * Delivers one batch, if there is a full one or if a record has arrived by {@code dueMillis}.
     *
     * @return whether another may be due at once
     */
    public boolean step(long dueMillis) throws IOException {
        Checkpoint checkpoint = current().checkpoint();
        DataStream stream = stream();
        if (checkpoint.intent() != null) {
            deliver(stream, true);
            return true;
        }
        Backlog pending = backlog == null ? new Backlog(checkpoint.frontier()) : backlog;
        backlog = pending;
        boolean caughtUp = pending.extend(stream, engine.store().logs(), Long.MAX_VALUE, engine.batchBytes());
        if (pending.bytes() == 0 || (pending.bytes() < engine.batchBytes() && pending.oldestMillis() > dueMillis)) {
            return false;
        }
        store(new Checkpoint(checkpoint.batches() + 1, pending.end(), pending.asIntent()));
        deliver(stream, false);
        return !caughtUp;
    }

    /** Clears away what is half written of the batch under way, which there must be. */
    public void abandon() throws IOException {
        sink.abandon(new Batch(engine, name, stream(), current().checkpoint(), true));
    }

    private void deliver(DataStream stream, boolean replay) throws IOException {
        Checkpoint checkpoint = current().checkpoint();
        Batch batch = new Batch(engine, name, stream, checkpoint, replay);
        try {
            sink.deliver(batch);
        } catch (IOException | RuntimeException | Error e) {
            batch.checkWanted();
            letExpire(stream, checkpoint);
            throw e;
        }
        failingSinceMillis = Long.MAX_VALUE;
        store(new Checkpoint(checkpoint.batches(), checkpoint.frontier(), null));
        reportExpired(batch.recordsLost());
    }

    /** A destination that stays away must not fill the disk, so the stream gets its expired records back to trim. */
    private void letExpire(DataStream stream, Checkpoint checkpoint) {
        long now = engine.store().clock().millis();
        failingSinceMillis = Math.min(failingSinceMillis, now);
        long horizon = stream.horizon(now);
        Intent intent = requireNonNull(checkpoint.intent());
        if (intent.oldestMillis() >= horizon || now - failingSinceMillis < GRACE.toMillis()) {
            return;
        }
        Backlog expired = new Backlog(checkpoint.frontier());
        expired.extend(stream, engine.store().logs(), horizon, Long.MAX_VALUE);
        if (expired.bytes() > 0 || !intent.expired()) {
            store(new Checkpoint(checkpoint.batches(), expired.end(), intent.asExpired()));
            reportExpired(expired.records());
        }
    }

    private void reportExpired(long records) {
        if (records > 0) {
            LOG.error("delivery={} expiredRecords={} They expired while the destination was failing", name, records);
        }
    }

    private Checkpoints.Versioned current() {
        if (stored == null || stored.version() != engine.checkpoints().versionOf(key)) {
            backlog = null;
            stored = engine.checkpoints()
                    .load(key)
                    .orElseThrow(() -> new CancellationException("The delivery has ended"));
        }
        return stored;
    }

    private void store(Checkpoint checkpoint) {
        backlog = null;
        stored = engine.checkpoints()
                .replace(key, requireNonNull(stored), checkpoint, transaction -> engine.claim(name, transaction));
    }

    /** An old view only delays records, and a flush has caught up before it comes here. */
    private DataStream stream() {
        return engine.catalog()
                .find(source.stream())
                .orElseGet(() -> engine.catalog().require(source.stream()));
    }
}
