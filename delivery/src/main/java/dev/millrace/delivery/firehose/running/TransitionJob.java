package dev.millrace.delivery.firehose.running;

import dev.millrace.delivery.engine.Delivery;
import dev.millrace.delivery.engine.LogFeed;
import dev.millrace.delivery.engine.Route;
import dev.millrace.delivery.firehose.model.DeliveryStream;
import dev.millrace.delivery.firehose.model.FirehoseArn;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.delivery.scheduling.Reasons;
import dev.millrace.store.Logs;
import dev.millrace.store.Transaction;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;

/** Takes a Firehose stream from CREATING to ACTIVE, or from DELETING to its end. Each step is safe to repeat. */
record TransitionJob(Jobs.Context context, FirehoseArn arn) implements Job {
    private static final Logger LOG = LoggerFactory.getLogger(TransitionJob.class);

    @Override
    public Progress step(long flushMillis) {
        DeliveryStream stream =
                context.streams().find(arn).filter(Role.TRANSITION::isNeededBy).orElse(null);
        if (stream == null
                || context.engine().store().clock().millis() < stream.phase().dueMillis()) {
            return Progress.DONE;
        }
        context.engine().checkWanted(name());
        if (stream.status() == DeliveryStreamStatus.CREATING) {
            activate(stream);
        } else {
            remove(stream);
        }
        return Progress.DONE;
    }

    private void activate(DeliveryStream stream) {
        if (stream.takesPuts()) {
            context.engine().store().logs().create(stream.log(), 1);
        }
        change(stream, (current, transaction) -> current.with(DeliveryStream.Phase.ACTIVE));
    }

    /** What is buffered is dropped, as on AWS. */
    private void remove(DeliveryStream stream) {
        List<Role> deliveries = List.of(Role.MAIN, Role.BACKUP);
        deliveries.forEach(role -> abandon(stream, role));
        Logs logs = context.engine().store().logs();
        if (stream.takesPuts()) {
            logs.delete(stream.log());
        }
        logs.delete(Delivery.stageLogOf(stream.id()));
        change(stream, (current, transaction) -> {
            deliveries.forEach(role ->
                    context.engine().checkpoints().delete(current.feedKey(), role.deliveryOf(current), transaction));
            return null;
        });
    }

    /** A destination that is away must not keep its stream from being deleted. */
    private void abandon(DeliveryStream stream, Role role) {
        if (!context.engine().checkpoints().hasIntent(stream.feedKey(), role.deliveryOf(stream))) {
            return;
        }
        try (Delivery delivery = new Delivery(context.engine(), stream.feedKey(), role.deliveryOf(stream), name())) {
            Route route = role == Role.BACKUP
                    ? context.routes().backupOf(stream)
                    : context.routes().mainOf(stream);
            // Clearing away reads no record, so any feed will do.
            delivery.abandon(
                    LogFeed.internal(context.engine().store().logs(), stream.log(), 0, Duration.ZERO), route.sink());
        } catch (IOException | RuntimeException e) {
            LOG.warn("delivery={} is deleted, and may leave files of its last batch: {}", arn, Reasons.of(e));
        }
    }

    private void change(DeliveryStream seen, BiFunction<DeliveryStream, Transaction, @Nullable DeliveryStream> change) {
        context.streams().update(arn, (current, transaction) -> {
            context.engine().claim(name(), transaction);
            return current.id().equals(seen.id()) && current.status() == seen.status()
                    ? change.apply(current, transaction)
                    : current;
        });
    }

    private String name() {
        return Role.TRANSITION.jobOf(arn);
    }
}
