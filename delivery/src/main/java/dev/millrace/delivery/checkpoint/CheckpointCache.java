package dev.millrace.delivery.checkpoint;

import static java.util.Objects.requireNonNull;

import dev.millrace.delivery.scheduling.JobName;
import dev.millrace.delivery.scheduling.JobOwnership;
import dev.millrace.delivery.spi.Batch;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * One delivery's view of its checkpoint, and of the backlog that it has measured past that. Both are dropped when anyone else writes
 * the checkpoint. It belongs to the delivery's thread, except for the methods of the fence.
 */
public final class CheckpointCache implements Batch.Fence {
    private final Checkpoints checkpoints;
    private final JobOwnership ownership;
    private final String key;
    private final JobName job;

    private volatile Checkpoints.@Nullable Versioned stored;
    private @Nullable Backlog backlog;

    public CheckpointCache(
            Checkpoints checkpoints, JobOwnership ownership, String sourceKey, UUID delivery, JobName job) {
        this.checkpoints = checkpoints;
        this.ownership = ownership;
        this.key = sourceKey + delivery;
        this.job = job;
    }

    /** Picks up what others have written. A step does so once, so that all its decisions rest on one version. */
    public Checkpoint refresh() {
        Checkpoints.Versioned known = stored;
        if (known == null || known.version() != checkpoints.versionOf(key)) {
            backlog = null;
            stored = checkpoints.load(key).orElseThrow(() -> new CancellationException("The delivery has ended"));
        }
        return current();
    }

    public Checkpoint current() {
        return requireNonNull(stored).checkpoint();
    }

    public JobName job() {
        return job;
    }

    /** After {@link Backlog#take}, either store the new offsets or call {@link #reset}. */
    public Backlog backlog() {
        if (backlog == null) {
            backlog = new Backlog(current().offsets());
        }
        return backlog;
    }

    /** Replaces the checkpoint. Throws a {@link CancellationException} if anyone else has, or if the job has moved. */
    public void store(Checkpoint checkpoint) {
        Checkpoints.Versioned before = requireNonNull(stored);
        // After a failure the outcome is unknown, so the next refresh must load it.
        stored = null;
        stored = checkpoints.replace(key, before, checkpoint, transaction -> ownership.claim(job.id(), transaction));
    }

    @Override
    public void checkNotCancelled() {
        ownership.require(job.id());
    }

    @Override
    public void requireCurrent() {
        Intent latest = checkpoints.loadLatest(key).map(Checkpoint::intent).orElse(null);
        checkNotCancelled();
        if (latest == null
                || !latest.id().equals(requireNonNull(current().intent()).id())) {
            throw new CancellationException("The batch was finished elsewhere");
        }
    }

    public void resetBacklog() {
        backlog = null;
    }

    /** Makes the next {@link #refresh} load the checkpoint and drop the backlog. */
    public void reset() {
        stored = null;
    }
}
