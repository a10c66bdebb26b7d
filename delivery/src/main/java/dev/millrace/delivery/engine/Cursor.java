package dev.millrace.delivery.engine;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.millrace.base.ThrottledLog;
import dev.millrace.delivery.activity.DeliveryActivity;
import dev.millrace.delivery.activity.WrittenOutput;
import dev.millrace.delivery.scheduling.JobName;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** A delivery's checkpoint, and what has been measured past it. Both are caches, dropped if anyone else has written. */
final class Cursor {
    private final Engine engine;
    private final String key;
    private final JobName job;
    private final DeliveryActivity activity;
    private final ThrottledLog deadLetters = new ThrottledLog(Delivery.class);

    private Checkpoints.@Nullable Versioned stored;
    private @Nullable Backlog backlog;
    private @Nullable Attempts attempts;
    private volatile boolean retriesEnded;

    Cursor(Engine engine, String feedKey, UUID delivery, JobName job) {
        this.engine = engine;
        this.key = feedKey + delivery;
        this.activity = engine.activities().of(delivery);
        this.job = job;
    }

    /** Looks for what others have written. A step does so once, so all its decisions rest on one version. */
    Checkpoint refresh() {
        if (stored == null || stored.version() != engine.checkpoints().versionOf(key)) {
            backlog = null;
            stored = engine.checkpoints()
                    .load(key)
                    .orElseThrow(() -> new CancellationException("The delivery has ended"));
        }
        return stored.checkpoint();
    }

    Checkpoint current() {
        return requireNonNull(stored).checkpoint();
    }

    DeliveryActivity activity() {
        return activity;
    }

    /** Counts a batch that is finished, and logs its dead letters. */
    void countDelivered(Attempts attempts) {
        List<WrittenOutput> errors =
                activity.delivered(attempts.ledger(), engine.store().clock().millis());
        if (!errors.isEmpty()) {
            deadLetters.warn("%s failedRecords=%d They are in the error output, as %s. See %s"
                    .formatted(
                            job,
                            errors.stream().mapToLong(WrittenOutput::records).sum(),
                            errors.stream()
                                    .map(WrittenOutput::detail)
                                    .distinct()
                                    .sorted()
                                    .collect(joining(", ")),
                            errors.get(0).place()));
        }
    }

    JobName job() {
        return job;
    }

    /** Returns what is remembered of the current intent. Parts of another batch may have the same names, so none is kept. */
    Attempts attempts() {
        Intent intent = current().intent();
        if (attempts == null || intent == null || !attempts.batch().equals(intent.id())) {
            attempts = Attempts.at(intent == null ? UUID.randomUUID() : intent.id());
        }
        return attempts;
    }

    /** See {@link Batch#mayRetry}. */
    boolean mayRetry() {
        return !retriesEnded;
    }

    void endRetries() {
        retriesEnded = true;
    }

    void resumeRetries() {
        retriesEnded = false;
    }

    /** After taking from it, either store the frontier that follows or call {@link #forget}. */
    Backlog backlog() {
        if (backlog == null) {
            backlog = new Backlog(current().frontier());
        }
        return backlog;
    }

    /** Replaces the current checkpoint, unless anyone else has, or the job has moved. */
    void store(Checkpoint checkpoint) {
        Checkpoints.Versioned before = requireNonNull(stored);
        stored = null;
        stored = engine.checkpoints()
                .replace(
                        key,
                        before,
                        checkpoint,
                        transaction -> engine.ownership().claim(job.id(), transaction));
    }

    /** Throws unless the latest checkpoint, on any node, still has this intent. Any thread may call it, and it may block. */
    void requireIntent(UUID id) {
        engine.store().state().catchUp();
        engine.ownership().require(job.id());
        boolean open = engine.checkpoints()
                .load(key)
                .map(latest -> latest.checkpoint().intent())
                .filter(intent -> intent.id().equals(id))
                .isPresent();
        if (!open) {
            throw new CancellationException("The batch was finished elsewhere");
        }
    }

    void checkWanted() {
        engine.ownership().require(job.id());
    }

    void forgetBacklog() {
        backlog = null;
    }

    void forget() {
        stored = null;
    }
}
