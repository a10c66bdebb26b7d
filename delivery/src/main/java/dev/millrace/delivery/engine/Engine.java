package dev.millrace.delivery.engine;

import dev.millrace.store.Store;
import dev.millrace.streams.catalog.Catalog;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/**
 * What all deliveries share.
 *
 * @param batchBytes how much input makes a batch due before its time
 */
public record Engine(
        Store store,
        Catalog catalog,
        Checkpoints checkpoints,
        Executor readThreads,
        long batchBytes,
        BooleanSupplier stopping) {
    public static final long BATCH_BYTES = 128 << 20;
}
