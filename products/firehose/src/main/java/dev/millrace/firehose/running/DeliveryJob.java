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
    private final JobKind kind;
    private final Store store;
    private final DeliveryStreams streams;
    private final Sources sources;
    private final DeliveryPlanner planner;
    private final Checkpoints checkpoints;
    private final JobOwnership ownership;
    private final DeliveryFactory deliveries;
    private final Transitions transitions;

    private @Nullable Run run;
    private boolean sourceGone;

    /** What was built for one description of the stream. */
    private record Run(DeliveryStream stream, SourceReader reader, Delivery delivery, DeliveryPlan plan) {}

    DeliveryJob(
            FirehoseArn arn,
            JobKind kind,
            Store store,
            DeliveryStreams streams,
            Sources sources,
            DeliveryPlanner planner,
            Checkpoints checkpoints,
            JobOwnership ownership,
            DeliveryFactory deliveries,
            Transitions transitions) {
        this.arn = arn;
        this.kind = kind;
        this.store = store;
        this.streams = streams;
        this.sources = sources;
        this.planner = planner;
        this.checkpoints = checkpoints;
        this.ownership = ownership;
        this.deliveries = deliveries;
        this.transitions = transitions;
    }

    @Override
    public Progress step(long flushMillis) throws IOException {
        sourceGone = false;
        ownership.require(kind.jobOf(arn));
        DeliveryStream stream = streams.find(arn).filter(kind::isNeededBy).orElse(null);
        if (stream == null) {
            return Progress.DONE;
        }
        try {
            return kind.isEndedBy(stream) ? end(stream) : deliver(stream, flushMillis);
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
        Optional<Source> source = current.reader().source(flushMillis != NO_FLUSH);
        if (current.reader().isBeingDeleted()) {
            boolean drained = delivery.drain(Drain.Cause.SOURCE_DELETED)
                    .step(() -> current.reader().source(true), current.plan());
            return new Progress(!drained || delivery.stepWithoutSource(current.plan()), null);
        }
        delivery.cancelDrain();
        if (source.isPresent()) {
            return new Progress(delivery.step(source.get(), current.plan(), flushMillis), null);
        }
        boolean more = followSuccessor(stream) || delivery.stepWithoutSource(current.plan());
        sourceGone = !more;
        return new Progress(more, null);
    }

    /**
     * Drains the records that were acknowledged before the deletion, or before the backup was turned off. Then it ends
     * the delivery.
     */
    private Progress end(DeliveryStream stream) throws IOException {
        if (sources.of(stream).mayHaveWaiting(stream, kind.deliveryOf(stream))) {
            Run current = runOf(stream);
            Drain drain = current.delivery().drain(Drain.Cause.DELIVERY_DELETED);
            if (!drain.step(() -> current.reader().source(true), current.plan())) {
                return Progress.MORE;
            }
        }
        if (!hasEnded(stream)) {
            streams.updateIfSame(stream, (current, transaction) -> {
                if (!kind.isEndedBy(current)) {
                    return current;
                }
                ownership.claim(kind.jobOf(arn), transaction);
                checkpoints.delete(current.sourceKey(), kind.deliveryOf(current), transaction);
                return kind == JobKind.BACKUP ? current.withEndingBackup(null) : current;
            });
        }
        if (stream.status() == DeliveryStreamStatus.DELETING) {
            transitions.removeIfDrained(stream, kind.jobOf(arn));
        }
        return Progress.DONE;
    }

    @Override
    public boolean isIdle(long nowMillis) {
        return run != null
                && !kind.isEndedBy(run.stream())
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
                    deliveries.create(stream.sourceKey(), kind.deliveryOf(stream), JobName.of(kind.jobOf(arn)));
            DeliveryPlan plan = planOf(stream);
            run = new Run(stream, sources.of(stream).newReader(stream, kind == JobKind.BACKUP), delivery, plan);
        } else {
            boolean updated = last.stream().destination().version()
                    != stream.destination().version();
            if (updated) {
                // The backup may have been turned on again during its drain, and may have records after the drain's
                // end.
                last.delivery().cancelDrain();
            }
            run = new Run(stream, last.reader(), last.delivery(), updated ? planOf(stream) : last.plan());
        }
        return run;
    }

    private DeliveryPlan planOf(DeliveryStream stream) {
        DeliveryPlan plan = kind == JobKind.BACKUP ? planner.backupOf(stream) : planner.mainOf(stream);
        if (plan instanceof DeliveryPlan.Processed) {
            Logs logs = store.logs();
            logs.create(Delivery.spoolLogOf(stream.id()), 1);
            // A concurrent deletion of the stream may have missed the new log.
            store.state().catchUp();
            if (hasEnded(stream)) {
                logs.delete(Delivery.spoolLogOf(stream.id()));
            }
        }
        return plan;
    }

    /** Switches to a Kinesis stream that was recreated under the source's name, and reads it from its first record. */
    private boolean followSuccessor(DeliveryStream stream) {
        SourceStream gone = requireNonNull(stream.input().stream());
        List<UUID> ids = List.of(stream.id(), stream.backupId());
        // Wait while a job has an unfinished batch of the old stream. That job counts the batch as expired, and then
        // switches.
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
                        && checkpoints.exists(current.sourceKey(), kind.deliveryOf(current)))
                .isEmpty();
    }

    /** A Kinesis stream's log is deleted just before its description, so a missing log may mean a deleted source. */
    private boolean isDeletedSource(LogId log, DeliveryStream stream) {
        SourceStream source = stream.input().stream();
        return source != null && source.log().equals(log) && sources.kinesis().isDeleted(source);
    }
}
