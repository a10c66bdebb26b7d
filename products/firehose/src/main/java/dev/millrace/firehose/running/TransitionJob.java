package dev.millrace.firehose.running;

import dev.millrace.delivery.scheduling.Job;
import dev.millrace.delivery.scheduling.JobOwnership;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.sources.Sources;
import dev.millrace.store.Store;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;

/** Takes a Firehose stream from CREATING to ACTIVE, or from DELETING to its end. Each step is safe to repeat. */
record TransitionJob(
        FirehoseArn arn,
        Store store,
        DeliveryStreams streams,
        Sources sources,
        JobOwnership ownership,
        StreamRemover remover)
        implements Job {
    @Override
    public Progress step(long flushMillis) {
        DeliveryStream stream =
                streams.find(arn).filter(JobKind.TRANSITION::isNeededBy).orElse(null);
        if (stream == null) {
            return Progress.DONE;
        }
        ownership.require(name());
        if (stream.status() == DeliveryStreamStatus.DELETING) {
            remover.removeIfDrained(stream, name());
            return Progress.DONE;
        }
        if (store.clock().millis() >= stream.phase().dueMillis()) {
            activate(stream);
        }
        // A flush that began during CREATING does not include the deliveries, so it must not report that nothing waits.
        return flushMillis != NO_FLUSH && sources.of(stream).mayHaveWaiting(stream, stream.id())
                ? Progress.waiting("The Firehose stream is CREATING")
                : Progress.DONE;
    }

    private void activate(DeliveryStream stream) {
        if (stream.takesPuts()) {
            store.logs().create(stream.log(), 1);
        }
        streams.updateIfSame(stream, (current, transaction) -> {
            ownership.claim(name(), transaction);
            return current.status() == DeliveryStreamStatus.CREATING
                    ? current.with(DeliveryStream.Phase.ACTIVE)
                    : current;
        });
    }

    private String name() {
        return JobKind.TRANSITION.jobOf(arn);
    }
}
