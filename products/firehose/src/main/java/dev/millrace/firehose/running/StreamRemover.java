package dev.millrace.firehose.running;

import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.engine.Delivery;
import dev.millrace.delivery.scheduling.JobOwnership;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.sources.SourceType;
import dev.millrace.firehose.sources.Sources;
import dev.millrace.store.Logs;
import dev.millrace.store.Store;
import java.util.List;

/** Removes a Firehose stream that is DELETING, on behalf of whichever of its jobs finishes last. It is safe to repeat. */
record StreamRemover(
        Store store, DeliveryStreams streams, Sources sources, Checkpoints checkpoints, JobOwnership ownership) {
    private static final List<JobKind> DELIVERIES = List.of(JobKind.MAIN, JobKind.BACKUP);

    /** Does nothing before the deletion is due, or while a delivery has records left. */
    void removeIfDrained(DeliveryStream stream, String job) {
        store.state().catchUp();
        SourceType source = sources.of(stream);
        if (store.clock().millis() < stream.phase().dueMillis()
                || DELIVERIES.stream().anyMatch(role -> source.mayHaveWaiting(stream, role.deliveryOf(stream)))) {
            return;
        }
        // The checkpoints go first. A job that creates the stage's log after that sees it, and deletes the log again.
        store.state().update(transaction -> {
            ownership.claim(job, transaction);
            DELIVERIES.forEach(role -> checkpoints.delete(stream.feedKey(), role.deliveryOf(stream), transaction));
        });
        Logs logs = store.logs();
        if (stream.takesPuts()) {
            logs.delete(stream.log());
        }
        logs.delete(Delivery.spoolLogOf(stream.id()));
        streams.updateIfSame(stream, (current, transaction) -> {
            ownership.claim(job, transaction);
            return null;
        });
    }
}
