package dev.millrace.delivery.engine;

import static java.util.Objects.requireNonNull;

import java.util.UUID;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** A delivery's checkpoint, and what has been measured past it. Both are caches, dropped if anyone else has written. */
final class Cursor {
    private final Engine engine;
    private final String key;
    private final String job;

    private Checkpoints.@Nullable Versioned stored;
    private @Nullable Backlog backlog;

    Cursor(Engine engine, String key, String job) {
        this.engine = engine;
        this.key = key;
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

    /** Who takes from it must store the frontier that follows, or forget. */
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
        stored = engine.checkpoints().replace(key, before, checkpoint, transaction -> engine.claim(job, transaction));
    }

    /** Throws unless the latest checkpoint, on any node, still has this intent. Any thread may call it, and it may block. */
    void requireIntent(UUID id) {
        engine.store().state().catchUp();
        engine.checkWanted(job);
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
        engine.checkWanted(job);
    }

    void forget() {
        stored = null;
    }
}
