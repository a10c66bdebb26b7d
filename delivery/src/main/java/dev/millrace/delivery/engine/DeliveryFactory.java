package dev.millrace.delivery.engine;

import dev.millrace.delivery.scheduling.JobName;
import java.util.UUID;

/** Makes the batch loop of a delivery, so that a product need not know what the loop uses. */
public final class DeliveryFactory {
    private final Engine engine;

    DeliveryFactory(Engine engine) {
        this.engine = engine;
    }

    /** {@code sourceKey} starts the keys of the source's checkpoints. */
    public Delivery create(String sourceKey, UUID id, JobName job) {
        return new Delivery(engine, sourceKey, id, job);
    }

    /** Reads the checkpoint of a consumer loop. It may block. */
    public OffsetCommitter offsetCommitter(String sourceKey, UUID id, JobName job) {
        return new OffsetCommitter(
                new Cursor(engine, sourceKey, id, job), engine.store().clock());
    }

    /** How much input makes a batch due before its time. */
    public long batchBytes() {
        return engine.batchBytes();
    }
}
