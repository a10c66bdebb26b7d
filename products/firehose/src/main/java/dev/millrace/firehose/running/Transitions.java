package dev.millrace.firehose.running;

import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.engine.Delivery;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.delivery.scheduling.JobOwnership;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.sources.SourceType;
import dev.millrace.firehose.sources.Sources;
import dev.millrace.store.Logs;
import dev.millrace.store.Store;
import java.util.List;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;

/** Takes Firehose streams from CREATING to ACTIVE, and from DELETING to their removal. Each step is safe to repeat. */
record Transitions(
        Store store, DeliveryStreams streams, Sources sources, Checkpoints checkpoints, JobOwnership ownership) {
    private static final List<JobKind> DELIVERIES = List.of(JobKind.MAIN, JobKind.BACKUP);

    /** Runs one step of a stream's {@link JobKind#TRANSITION} job. */
    Job.Progress step(FirehoseArn arn, long flushMillis) {
        DeliveryStream stream =
                streams.find(arn).filter(JobKind.TRANSITION::isNeededBy).orElse(null);
        if (stream == null) {
            return Job.Progress.DONE;
        }
        String job = JobKind.TRANSITION.jobOf(arn);
        ownership.require(job);
        if (stream.status() == DeliveryStreamStatus.DELETING) {
            removeIfDrained(stream, job);
            return Job.Progress.DONE;
        }
        if (store.clock().millis() >= stream.phase().dueMillis()) {
            activate(stream, job);
        }
        // A flush that began during CREATING does not include the deliveries, so it must not report that nothing waits.
        return flushMillis != Job.NO_FLUSH && sources.of(stream).mayHaveWaiting(stream, stream.id())
                ? Job.Progress.waiting("The Firehose stream is CREATING")
                : Job.Progress.DONE;
    }

    private void activate(DeliveryStream stream, String job) {
        if (stream.takesPuts()) {
            store.logs().create(stream.log(), 1);
        }
        streams.updateIfSame(stream, (current, transaction) -> {
            ownership.claim(job, transaction);
            return current.status() == DeliveryStreamStatus.CREATING
                    ? current.with(DeliveryStream.Phase.ACTIVE)
                    : current;
        });
    }

    /** Removes a DELETING stream once that is due and no records wait. Whichever of its jobs finishes last does this. */
    void removeIfDrained(DeliveryStream stream, String job) {
        store.state().catchUp();
        SourceType source = sources.of(stream);
        if (store.clock().millis() < stream.phase().dueMillis()
                || DELIVERIES.stream().anyMatch(kind -> source.mayHaveWaiting(stream, kind.deliveryOf(stream)))) {
            return;
        }
        // Delete the checkpoints first. A job that creates the spool's log later finds them gone, and deletes that log.
        store.state().update(transaction -> {
            ownership.claim(job, transaction);
            DELIVERIES.forEach(kind -> checkpoints.delete(stream.sourceKey(), kind.deliveryOf(stream), transaction));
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
