package dev.millrace.firehose.running;

import dev.millrace.delivery.scheduling.Job;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseArn;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;

/** Takes a Firehose stream from CREATING to ACTIVE, or from DELETING to its end. Each step is safe to repeat. */
record TransitionJob(Jobs.Context context, FirehoseArn arn) implements Job {
    @Override
    public Progress step(long flushMillis) {
        DeliveryStream stream =
                context.streams().find(arn).filter(Role.TRANSITION::isNeededBy).orElse(null);
        if (stream == null) {
            return Progress.DONE;
        }
        context.engine().ownership().require(name());
        if (stream.status() == DeliveryStreamStatus.DELETING) {
            new Removal(context, name()).removeIfDrained(stream);
            return Progress.DONE;
        }
        if (context.engine().store().clock().millis() >= stream.phase().dueMillis()) {
            activate(stream);
        }
        // A flush that began while the stream was CREATING has not asked its deliveries.
        return flushMillis != NO_FLUSH && context.sources().of(stream).mayHaveWaiting(stream, stream.id())
                ? Progress.waiting("The Firehose stream is CREATING")
                : Progress.DONE;
    }

    private void activate(DeliveryStream stream) {
        if (stream.takesPuts()) {
            context.engine().store().logs().create(stream.log(), 1);
        }
        context.streams().updateIfSame(stream, (current, transaction) -> {
            context.engine().ownership().claim(name(), transaction);
            return current.status() == DeliveryStreamStatus.CREATING
                    ? current.with(DeliveryStream.Phase.ACTIVE)
                    : current;
        });
    }

    private String name() {
        return Role.TRANSITION.jobOf(arn);
    }
}
