package dev.millrace.firehose.running;

import static java.util.Objects.requireNonNull;

import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.engine.Delivery;
import dev.millrace.delivery.engine.DeliveryFactory;
import dev.millrace.delivery.engine.DeliveryPlan;
import dev.millrace.delivery.engine.Drain;
import dev.millrace.delivery.kinesis.SourceStream;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.delivery.scheduling.JobName;
import dev.millrace.delivery.scheduling.JobOwnership;
import dev.millrace.delivery.source.Source;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.sources.SourceReader;
import dev.millrace.firehose.sources.Sources;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;

/** Runs a Firehose stream's main delivery or its backup, and follows the changes of its settings and its source. */
final class DeliveryJob implements Job {
    private final FirehoseArn arn;
    private final JobKind role;
    private final Store store;
    private final DeliveryStreams streams;
    private final Sources sources;
    private final Routes routes;
    private final Checkpoints checkpoints;
    private final JobOwnership ownership;
    private final DeliveryFactory deliveries;
    private final StreamRemover remover;

    private @Nullable Run run;
    private boolean sourceGone;

    /** All that was made for one description of the stream. */
    private record Run(DeliveryStream stream, SourceReader reader, Delivery delivery, DeliveryPlan plan) {}

    DeliveryJob(
            FirehoseArn arn,
            JobKind role,
            Store store,
            DeliveryStreams streams,
            Sources sources,
            Routes routes,
            Checkpoints checkpoints,
            JobOwnership ownership,
            DeliveryFactory deliveries,
            StreamRemover remover) {
        this.arn = arn;
        this.role = role;
        this.store = store;
        this.streams = streams;
        this.sources = sources;
        this.routes = routes;
        this.checkpoints = checkpoints;
        this.ownership = ownership;
        this.deliveries = deliveries;
        this.remover = remover;
    }

    @Override
    public Progress step(long flushMillis) throws IOException {
        sourceGone = false;
        ownership.require(role.jobOf(arn));
        DeliveryStream stream = streams.find(arn).filter(role::isNeededBy).orElse(null);
        if (stream == null) {
            return Progress.DONE;
        }
        try {
            return role.isEndedBy(stream) ? end(stream) : deliver(stream, flushMillis);
        } catch (IOException | RuntimeException e) {
            if (hasEnded(stream)) {
                return Progress.DONE;
            }
            if (e instanceof NoSuchLogException missing && isDeletedSource(missing.log(), stream)) {
                return Progress.MORE;
            }
            throw e;
        }
    }

    private Progress deliver(DeliveryStream stream, long flushMillis) throws IOException {
        Run current = runOf(stream);
        Delivery delivery = current.delivery();
        Optional<Source> feed = current.reader().source(flushMillis != NO_FLUSH);
        if (current.reader().isBeingDeleted()) {
            boolean drained = delivery.drain(Drain.Cause.SOURCE_DELETED)
                    .step(() -> current.reader().source(true), current.plan());
            return new Progress(!drained || delivery.stepWithoutSource(current.plan()), null);
        }
        delivery.cancelDrain();
        if (feed.isPresent()) {
            return new Progress(delivery.step(feed.get(), current.plan(), flushMillis), null);
        }
        boolean more = followSuccessor(stream) || delivery.stepWithoutSource(current.plan());
        sourceGone = !more;
        return new Progress(more, null);
    }

    /** Delivers what was acknowledged before the stream was deleted or the backup turned off, and then ends the delivery. */
    private Progress end(DeliveryStream stream) throws IOException {
        if (sources.of(stream).mayHaveWaiting(stream, role.deliveryOf(stream))) {
            Run current = runOf(stream);
            Drain drain = current.delivery().drain(Drain.Cause.DELIVERY_DELETED);
            if (!drain.step(() -> current.reader().source(true), current.plan())) {
                return Progress.MORE;
            }
        }
        if (!hasEnded(stream)) {
            streams.updateIfSame(stream, (current, transaction) -> {
                if (!role.isEndedBy(current)) {
                    return current;
                }
                ownership.claim(role.jobOf(arn), transaction);
                checkpoints.delete(current.feedKey(), role.deliveryOf(current), transaction);
                return role == JobKind.BACKUP ? current.withEndingBackup(null) : current;
            });
        }
        if (stream.status() == DeliveryStreamStatus.DELETING) {
            remover.removeIfDrained(stream, role.jobOf(arn));
        }
        return Progress.DONE;
    }

    @Override
    public boolean isIdle(long nowMillis) {
        return run != null
                && !role.isEndedBy(run.stream())
                && !run.reader().isBeingDeleted()
                && run.reader().isUnchanged(nowMillis)
                && (sourceGone || run.delivery().isIdle(nowMillis))
                && streams.find(arn).filter(run.stream()::equals).isPresent();
    }

    @Override
    public void retire() {
        if (run != null) {
            run.delivery().close();
            run.reader().close();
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
                    deliveries.create(stream.feedKey(), role.deliveryOf(stream), JobName.of(role.jobOf(arn)));
            DeliveryPlan plan = planOf(stream);
            run = new Run(stream, sources.of(stream).newReader(stream, role == JobKind.BACKUP), delivery, plan);
        } else {
            boolean updated = last.stream().destination().version()
                    != stream.destination().version();
            if (updated) {
                // A backup may have been on again since its drain began, and then has records past where that would
                // stop.
                last.delivery().cancelDrain();
            }
            run = new Run(stream, last.reader(), last.delivery(), updated ? planOf(stream) : last.plan());
        }
        return run;
    }

    private DeliveryPlan planOf(DeliveryStream stream) {
        DeliveryPlan plan = role == JobKind.BACKUP ? routes.backupOf(stream) : routes.mainOf(stream);
        if (plan instanceof DeliveryPlan.Processed) {
            Logs logs = store.logs();
            logs.create(Delivery.spoolLogOf(stream.id()), 1);
            // A removal that began before that may have missed the log.
            store.state().catchUp();
            if (hasEnded(stream)) {
                logs.delete(Delivery.spoolLogOf(stream.id()));
            }
        }
        return plan;
    }

    /** A stream that is made again under its old name feeds the Firehose stream again, from its first record. */
    private boolean followSuccessor(DeliveryStream stream) {
        SourceStream gone = requireNonNull(stream.input().stream());
        List<UUID> ids = List.of(stream.id(), stream.backupId());
        // A job that has a batch of the old stream's counts it as expired first, and then comes here itself.
        Optional<SourceStream> successor = sources.kinesis()
                .successorOf(gone)
                .filter(next -> ids.stream().noneMatch(id -> checkpoints.hasIntentOfRanges(gone.key(), id)));
        successor.ifPresent(next -> streams.updateIfSame(stream, (current, transaction) -> {
            if (!current.servesData() || !gone.equals(current.input().stream())) {
                return current;
            }
            ids.forEach(delivery -> checkpoints.move(gone.key(), next.key(), delivery, transaction));
            return current.with(next);
        }));
        return successor.isPresent();
    }

    private boolean hasEnded(DeliveryStream stream) {
        return streams.find(arn)
                .filter(current -> current.id().equals(stream.id())
                        && checkpoints.exists(current.feedKey(), role.deliveryOf(current)))
                .isEmpty();
    }

    /** A stream's log is deleted once no delivery needs it, and a moment before its description. */
    private boolean isDeletedSource(LogId log, DeliveryStream stream) {
        SourceStream source = stream.input().stream();
        return source != null && source.log().equals(log) && sources.kinesis().isDeleted(source);
    }
}
