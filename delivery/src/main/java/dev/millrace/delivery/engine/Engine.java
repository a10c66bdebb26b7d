package dev.millrace.delivery.engine;

import dev.millrace.access.Access;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.delivery.activity.DeliveryActivities;
import dev.millrace.delivery.scheduling.JobOwnership;
import dev.millrace.streams.catalog.Catalog;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/**
 * What all deliveries share.
 *
 * @param batchBytes how much input makes a batch due before its time
 */
public record Engine(
        EncryptingStore store,
        Access access,
        Catalog catalog,
        Checkpoints checkpoints,
        DeliveryActivities activities,
        Executor readThreads,
        Path scratch,
        long batchBytes,
        BooleanSupplier stopping) {
    public static final long BATCH_BYTES = 128 << 20;

    public JobOwnership ownership() {
        return new JobOwnership(store.cluster(), stopping);
    }

    public DeliveryFactory deliveries() {
        return new DeliveryFactory(this);
    }
}
