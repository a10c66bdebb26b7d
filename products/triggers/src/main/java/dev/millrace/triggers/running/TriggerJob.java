package dev.millrace.triggers.running;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Reason;
import dev.millrace.delivery.engine.OffsetCommitter;
import dev.millrace.delivery.kinesis.SourceStream;
import dev.millrace.delivery.kinesis.StreamLogSource;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.delivery.source.Source;
import dev.millrace.store.LogId;
import dev.millrace.store.Transaction;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.StreamConsumer;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.triggers.model.Trigger;
import dev.millrace.triggers.model.TriggerArn;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Takes one mapping through its states, and keeps a {@link Run} going while it is enabled and has a source. */
public final class TriggerJob implements Job {
    private static final Duration TIDYING_PERIOD = Duration.ofMinutes(10);

    private final Context context;
    private final TriggerArn arn;
    private @Nullable Run run;

    // Its calls may be under way still, and a new run must not overtake them.
    private @Nullable Run abandoned;

    // The stream being deleted whose last records the function has been offered.
    private @Nullable LogId drained;

    // Null while a step is called for.
    private @Nullable Seen seen;

    /** What the last step went by, and until when it holds. */
    private record Seen(long version, StreamArn name, Optional<DataStream> stream, long untilMillis) {}

    public TriggerJob(Context context, TriggerArn arn) {
        this.context = context;
        this.arn = arn;
    }

    @Override
    public Progress step(long flushMillis) throws IOException {
        seen = null;
        try {
            context.ownership().require(arn.toString());
            if (abandoned != null && !abandoned.hasEnded()) {
                return new Progress(true, null);
            }
            abandoned = null;
            long version = context.triggers().versionOf(arn);
            Trigger trigger = context.triggers().find(arn).orElse(null);
            return trigger == null ? Progress.DONE : step(trigger, version, flushMillis);
        } catch (IOException | RuntimeException | Error e) {
            // The checkpoint may or may not have been stored, so the next run reads it.
            retire();
            throw e;
        }
    }

    @Override
    public boolean isIdle(long nowMillis) {
        Seen last = seen;
        if (last == null
                || nowMillis >= last.untilMillis()
                || context.triggers().versionOf(arn) != last.version()
                || !context.catalog().find(last.name()).equals(last.stream())) {
            return false;
        }
        return run == null || run.isIdle(last.stream().orElseThrow(), nowMillis);
    }

    @Override
    public void retire() {
        // A run that is abandoned may have ended its turn early, so its last offer does not count.
        drained = null;
        if (run != null) {
            run.abandon();
            abandoned = run;
            run = null;
        }
    }

    private Progress step(Trigger trigger, long version, long flushMillis) throws IOException {
        SourceStream source = trigger.input().source();
        Optional<DataStream> named = context.catalog().find(source.stream());
        DataStream stream = named.filter(found ->
                        found.log().equals(source.log()) && (found.servesData() || hasRecordsWaiting(trigger, found)))
                .orElse(null);
        Problem missing = whatIsMissing(trigger, stream);
        if (run != null && (missing != null || !run.suits(trigger))) {
            if (run.windDown()) {
                run.lastResult().ifPresent(result -> publish(trigger, result));
                run = null;
            }
            return new Progress(true, null);
        }
        Trigger.Status status = trigger.status();
        if (status.phase() != Trigger.Phase.SETTLED && context.now() >= status.dueMillis()) {
            settle(trigger);
            return new Progress(true, null);
        }
        if (stream == null
                && trigger.input().consumer() == null
                && named.filter(DataStream::servesData).isPresent()) {
            follow(SourceStream.of(named.get()));
            return new Progress(true, null);
        }
        if (stream != null && !stream.servesData()) {
            return drain(trigger, stream, missing == null && status.runs());
        }
        if (stream != null && missing == null && status.runs()) {
            Progress progress = work(trigger, stream, flushMillis);
            seen = new Seen(version, source.stream(), named, Rest.NEVER);
            return progress;
        }
        Progress progress = standStill(trigger, stream, status.runs() ? missing : null);
        if (progress.problem() == null
                && flushMillis != NO_FLUSH
                && stream != null
                && hasRecordsWaiting(trigger, stream)) {
            progress = Progress.waiting("The trigger is " + status.label());
        }
        long until = status.phase() == Trigger.Phase.SETTLED
                ? context.now() + TIDYING_PERIOD.toMillis()
                : status.dueMillis();
        // A put that was under way may yet give a stream that is DELETING a record, which then waits for this job.
        boolean deleting = stream == null
                && named.filter(found -> found.log().equals(source.log())).isPresent();
        seen = deleting ? null : new Seen(version, source.stream(), named, until);
        return progress;
    }

    private Progress work(Trigger trigger, DataStream stream, long flushMillis) throws IOException {
        if (run == null) {
            run = new Run(new Plan(context, trigger), bookmarksOf(trigger));
        }
        Run current = run;
        boolean more = current.step(stream, flushMillis);
        current.lastResult().ifPresent(result -> publish(trigger, result));
        return new Progress(more, current.problem().map(Problem::inDetail).orElse(null));
    }

    /** The stream is being deleted. Each lane tries once more, and what the function has not taken then is counted. */
    private Progress drain(Trigger trigger, DataStream stream, boolean runs) throws IOException {
        if (runs && !stream.log().equals(drained)) {
            Progress progress = work(trigger, stream, Long.MAX_VALUE);
            if (progress.moreDue() || requireNonNull(run).hasProblemOfOurs()) {
                return progress;
            }
            drained = stream.log();
        }
        if (run != null) {
            run = run.windDown() ? null : run;
        } else {
            bookmarksOf(trigger).drop(feedOf(stream), Long.MAX_VALUE, "Their stream was deleted");
        }
        return Progress.MORE;
    }

    private boolean hasRecordsWaiting(Trigger trigger, DataStream stream) {
        return context.checkpoints().hasRecordsWaiting(trigger.input().source().key(), arn.id(), feedOf(stream));
    }

    private Source feedOf(DataStream stream) {
        return new StreamLogSource(context.store().logs(), stream);
    }

    private Progress standStill(Trigger trigger, @Nullable DataStream stream, @Nullable Problem problem) {
        if (stream != null) {
            bookmarksOf(trigger)
                    .drop(
                            feedOf(stream),
                            stream.horizon(context.now()),
                            "They expired while the trigger was not running");
        }
        if (problem == null) {
            return Progress.DONE;
        }
        publish(trigger, problem.result());
        return new Progress(false, problem.inDetail());
    }

    private static @Nullable Problem whatIsMissing(Trigger trigger, @Nullable DataStream stream) {
        ConsumerArn consumer = trigger.input().consumer();
        if (stream == null) {
            return new Problem(
                    "Stream not found",
                    Reason.of(trigger.input().source().stream().toString()));
        }
        return consumer == null
                        || stream.consumers()
                                .find(consumer)
                                .filter(StreamConsumer::active)
                                .isPresent()
                ? null
                : new Problem("Consumer not found", Reason.of(consumer.toString()));
    }

    /** No call is under way by now, so a mapping that shows as changed or gone calls no more on its old terms. */
    private void settle(Trigger trigger) {
        if (trigger.status().phase() == Trigger.Phase.DELETING) {
            context.store().state().update(transaction -> {
                context.ownership().claim(arn.toString(), transaction);
                context.triggers().remove(arn, transaction);
            });
        } else {
            update((current, transaction) -> current.status().equals(trigger.status())
                    ? current.with(current.status().settled())
                    : current);
        }
    }

    /** A stream that is made again under its old name feeds the trigger again, from its first record. */
    private void follow(SourceStream successor) {
        update((current, transaction) -> {
            SourceStream gone = current.input().source();
            if (!gone.equals(successor)) {
                context.checkpoints().move(gone.key(), successor.key(), arn.id(), transaction);
            }
            return current.with(successor);
        });
    }

    private void publish(Trigger trigger, String result) {
        if (!result.equals(trigger.lastResult())) {
            update((current, transaction) -> current.withResult(result));
        }
    }

    private void update(BiFunction<Trigger, Transaction, Trigger> change) {
        context.triggers().update(arn, (current, transaction) -> {
            context.ownership().claim(arn.toString(), transaction);
            return change.apply(current, transaction);
        });
    }

    private OffsetCommitter bookmarksOf(Trigger trigger) {
        return context.deliveries().offsetCommitter(trigger.input().source().key(), arn.id(), trigger.jobName());
    }
}
