package dev.millrace.delivery.engine;

import dev.millrace.access.Access;
import dev.millrace.access.keys.Vault;
import dev.millrace.delivery.activity.DeliveryActivities;
import dev.millrace.store.Transaction;
import dev.millrace.streams.catalog.Catalog;
import java.nio.file.Path;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/**
 * What all deliveries share.
 *
 * @param batchBytes how much input makes a batch due before its time
 */
public record Engine(
        Vault store,
        Access access,
        Catalog catalog,
        Checkpoints checkpoints,
        DeliveryActivities activities,
        Executor readThreads,
        Path scratch,
        long batchBytes,
        BooleanSupplier stopping) {
    public static final long BATCH_BYTES = 128 << 20;

    /** Throws unless the job's work should go on here. */
    public void checkWanted(String job) {
        if (stopping.getAsBoolean()) {
            throw new CancellationException("The server is stopping");
        }
        if (!store.cluster().runs(job)) {
            throw moved();
        }
    }

    /** Makes a transaction fail unless the job is this node's when it commits. */
    public void claim(String job, Transaction transaction) {
        if (!store.cluster().claim(job, transaction)) {
            throw moved();
        }
    }

    private static CancellationException moved() {
        return new CancellationException("The delivery has moved to another node");
    }
}
