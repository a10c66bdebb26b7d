package dev.millrace.delivery.firehose.running;

import static java.util.Objects.requireNonNull;

import dev.millrace.delivery.engine.Delivery;
import dev.millrace.delivery.engine.Feed;
import dev.millrace.delivery.engine.Route;
import dev.millrace.delivery.engine.Source;
import dev.millrace.delivery.firehose.model.DeliveryStream;
import dev.millrace.delivery.firehose.model.FirehoseArn;
import dev.millrace.delivery.firehose.sources.Tap;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.store.Logs;
import java.io.IOException;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a Firehose stream's main delivery or its backup, and follows the changes of its settings and its source. */
final class DeliveryJob implements Job {
    private final Jobs.Context context;
    private final FirehoseArn arn;
    private final Role role;

    private @Nullable Run run;
    private boolean sourceGone;

    /** All that was made for one description of the stream. */
    private record Run(DeliveryStream stream, Tap tap, Delivery delivery, Route route) {}

    DeliveryJob(Jobs.Context context, FirehoseArn arn, Role role) {
        this.context = context;
        this.arn = arn;
        this.role = role;
    }

    @Override
    public Progress step(long flushMillis) throws IOException {
        sourceGone = false;
        context.engine().checkWanted(role.jobOf(arn));
        DeliveryStream stream =
                context.streams().find(arn).filter(role::isNeededBy).orElse(null);
        if (stream == null) {
            return Progress.DONE;
        }
        try {
            Run current = runOf(stream);
            Feed feed = current.tap().feed(flushMillis != NO_FLUSH).orElse(null);
            if (feed != null) {
                return new Progress(current.delivery().step(feed, current.route(), flushMillis), null);
            }
            boolean more = followSuccessor(stream) || current.delivery().drain(current.route());
            sourceGone = !more;
            return new Progress(more, null);
        } catch (IOException | RuntimeException e) {
            if (isStillServing(stream)) {
                throw e;
            }
            return Progress.DONE;
        }
    }

    @Override
    public boolean isIdle(long nowMillis) {
        return run != null
                && run.tap().isUnchanged(nowMillis)
                && (sourceGone || run.delivery().isIdle(nowMillis))
                && context.streams().find(arn).filter(run.stream()::equals).isPresent();
    }

    @Override
    public void retire() {
        if (run != null) {
            run.delivery().close();
            run.tap().close();
            run = null;
        }
    }

    private Run runOf(DeliveryStream stream) {
        Run last = run;
        if (last == null
                || !last.stream().id().equals(stream.id())
                || !last.stream().input().equals(stream.input())) {
            retire();
            Delivery delivery =
                    new Delivery(context.engine(), stream.feedKey(), role.deliveryOf(stream), role.jobOf(arn));
            Route route = routeOf(stream);
            run = new Run(stream, context.sources().of(stream).tap(stream, role == Role.BACKUP), delivery, route);
        } else {
            boolean updated = last.stream().destination().version()
                    != stream.destination().version();
            run = new Run(stream, last.tap(), last.delivery(), updated ? routeOf(stream) : last.route());
        }
        return run;
    }

    private Route routeOf(DeliveryStream stream) {
        Route route = role == Role.BACKUP
                ? context.routes().backupOf(stream)
                : context.routes().mainOf(stream);
        if (route.stage() != null) {
            Logs logs = context.engine().store().logs();
            logs.create(Delivery.stageLogOf(stream.id()), 1);
            // A deletion that began before that may have missed the log.
            if (!isStillServing(stream)) {
                logs.delete(Delivery.stageLogOf(stream.id()));
            }
        }
        return route;
    }

    /** A stream that is made again under its old name feeds the Firehose stream again, from its first record. */
    private boolean followSuccessor(DeliveryStream stream) {
        Source gone = requireNonNull(stream.input().stream());
        Optional<Source> successor = context.sources().kinesis().successorOf(gone);
        successor.ifPresent(next -> context.streams().update(arn, (current, transaction) -> {
            if (!current.id().equals(stream.id()) || !gone.equals(current.input().stream())) {
                return current;
            }
            Stream.of(current.id(), current.backupId())
                    .forEach(delivery ->
                            context.engine().checkpoints().move(gone.key(), next.key(), delivery, transaction));
            return current.with(next);
        }));
        return successor.isPresent();
    }

    private boolean isStillServing(DeliveryStream stream) {
        return context.streams()
                .find(arn)
                .filter(current -> current.id().equals(stream.id()) && current.servesData())
                .isPresent();
    }
}
