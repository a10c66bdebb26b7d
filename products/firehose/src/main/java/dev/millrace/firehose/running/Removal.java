package dev.millrace.firehose.running;

import dev.millrace.delivery.engine.Delivery;
import dev.millrace.delivery.engine.Engine;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.sources.SourceType;
import dev.millrace.store.Logs;
import java.util.List;

/** Removes a Firehose stream that is DELETING, on behalf of whichever of its jobs finishes last. It is safe to repeat. */
record Removal(Jobs.Context context, String job) {
    private static final List<Role> DELIVERIES = List.of(Role.MAIN, Role.BACKUP);

    /** Does nothing before the deletion is due, or while a delivery has records left. */
    void removeIfDrained(DeliveryStream stream) {
        Engine engine = context.engine();
        engine.store().state().catchUp();
        SourceType source = context.sources().of(stream);
        if (engine.store().clock().millis() < stream.phase().dueMillis()
                || DELIVERIES.stream().anyMatch(role -> source.mayHaveWaiting(stream, role.deliveryOf(stream)))) {
            return;
        }
        // The checkpoints go first. A job that creates the stage's log after that sees it, and deletes the log again.
        engine.store().state().update(transaction -> {
            engine.ownership().claim(job, transaction);
            DELIVERIES.forEach(
                    role -> engine.checkpoints().delete(stream.feedKey(), role.deliveryOf(stream), transaction));
        });
        Logs logs = engine.store().logs();
        if (stream.takesPuts()) {
            logs.delete(stream.log());
        }
        logs.delete(Delivery.stageLogOf(stream.id()));
        context.streams().updateIfSame(stream, (current, transaction) -> {
            engine.ownership().claim(job, transaction);
            return null;
        });
    }
}
