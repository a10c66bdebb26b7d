package dev.millrace.triggers.running;

import static dev.millrace.triggers.failures.Verdict.Condition.MAXIMUM_PAYLOAD_SIZE_EXCEEDED;
import static dev.millrace.triggers.failures.Verdict.Condition.RECORD_AGE_EXCEEDED;
import static dev.millrace.triggers.failures.Verdict.Condition.RETRY_ATTEMPTS_EXHAUSTED;
import static dev.millrace.triggers.failures.Verdict.Condition.STORED_DATA_DAMAGED;

import dev.millrace.base.Reason;
import dev.millrace.outbound.functions.Invocation;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.triggers.events.EventRecord;
import dev.millrace.triggers.events.ItemFailures;
import dev.millrace.triggers.failures.FailureReport;
import dev.millrace.triggers.failures.Verdict;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gets one lane's batches to the function or, failing that, to the on-failure destination. */
final class FunctionInvoker {
    // After a long stop, a destination that starts a little later than the server must not cost the reports.
    static final Duration GRACE = Duration.ofMinutes(10);

    private final Plan plan;
    private final ShardTap tap;
    private final Attempts attempts;
    private @Nullable Condemned condemned;

    // Since when every report has failed. It spans batches, or each would wait out the grace anew.
    private @Nullable Long failingSinceMillis;

    private long functionFailingSinceMillis = Rest.NEVER;
    private long lateSinceMillis = Rest.NEVER;

    /** The first records of the batch, which are to be reported. */
    private record Condemned(int count, Verdict verdict) {}

    FunctionInvoker(Plan plan, ShardTap tap) {
        this.plan = plan;
        this.tap = tap;
        this.attempts = new Attempts(plan.settings());
    }

    boolean isUnderWay() {
        return attempts.isUnderWay();
    }

    /** Makes one call or one report for the reader's first records, and removes those that are done. Returns any pause. */
    Optional<Rest> advance(LaneReader reader, DataStream stream) throws IOException {
        List<EventRecord> batch = reader.peek(attempts.nextSize());
        attempts.begin(batch.size());
        long now = plan.context().now();
        long oldestAllowed = Math.max(plan.oldestAllowed(now), stream.horizon(now));
        if (condemned == null) {
            boolean spared = isSpared(batch.get(0).arrivalMillis() < stream.horizon(now), now);
            condemned = judge(batch, reader, spared ? plan.oldestAllowed(now) : oldestAllowed, now);
        }
        return condemned != null
                ? report(condemned, batch, reader, stream)
                : call(batch, reader, now + batch.get(0).arrivalMillis() - oldestAllowed + 1);
    }

    /** Backs off, but not past a time. */
    Rest pause(Problem problem, long latestMillis) {
        plan.note(problem, tap.shard());
        return new Rest(Math.min(latestMillis, plan.context().now() + attempts.nextPauseMillis()), null, problem);
    }

    /**
     * A stop of the server or a failure of ours may have held records past the stream's retention. They go on to the function,
     * unless that has been failing, or too slow to catch up, for the whole grace.
     */
    private boolean isSpared(boolean pastRetention, long nowMillis) {
        lateSinceMillis = pastRetention ? Math.min(lateSinceMillis, nowMillis) : Rest.NEVER;
        return nowMillis - Math.min(lateSinceMillis, functionFailingSinceMillis) < GRACE.toMillis();
    }

    /** Notes a failure of ours, which takes nothing from the time that the function has. */
    void excuse() {
        functionFailingSinceMillis = Rest.NEVER;
        lateSinceMillis = Rest.NEVER;
        failingSinceMillis = null;
    }

    private @Nullable Condemned judge(List<EventRecord> batch, LaneReader reader, long oldestAllowed, long now) {
        EventRecord first = batch.get(0);
        if (reader.fitsNoEvent(first)) {
            return new Condemned(
                    1, attempts.verdict(first.damaged() ? STORED_DATA_DAMAGED : MAXIMUM_PAYLOAD_SIZE_EXCEEDED, now));
        }
        if (attempts.areExhausted()) {
            return new Condemned(batch.size(), attempts.verdict(RETRY_ATTEMPTS_EXHAUSTED, now));
        }
        int old = (int) batch.stream()
                .takeWhile(record -> record.arrivalMillis() < oldestAllowed)
                .count();
        return old == 0 ? null : new Condemned(old, attempts.verdict(RECORD_AGE_EXCEEDED, now));
    }

    /** {@code expiryMillis} is when the first record becomes too old. */
    private Optional<Rest> call(List<EventRecord> batch, LaneReader reader, long expiryMillis) throws IOException {
        Invocation invocation = plan.invoke(() -> tap.events().of(batch)).orElse(null);
        if (invocation == null) {
            return Optional.of(Rest.NONE);
        }
        failingSinceMillis = null;
        functionFailingSinceMillis =
                Math.min(functionFailingSinceMillis, plan.context().now());
        boolean returned = invocation.outcome() == Invocation.Outcome.RETURNED;
        if (!returned) {
            // A stop ends the calls under way, and the function is not to blame for that.
            plan.context().ownership().require(plan.trigger().arn().toString());
            if (invocation.outcome() != Invocation.Outcome.FAILED) {
                return Optional.of(pause(Problem.ofCall(invocation.problem()), expiryMillis));
            }
        }
        int done = returned ? countDone(invocation, batch) : 0;
        reader.remove(done);
        plan.activity().invoked(Plan.amountOf(batch.subList(0, done)));
        if (done == batch.size()) {
            functionFailingSinceMillis = Rest.NEVER;
            attempts.pass(done);
            plan.noteSuccess();
            return Optional.empty();
        }
        Problem problem = Problem.ofCall(
                returned
                        ? Reason.of(
                                "It failed the records from " + batch.get(done).sequenceText())
                        : invocation.problem());
        if (attempts.fail(done, returned ? null : "Unhandled") || attempts.areExhausted()) {
            plan.note(problem, tap.shard());
            return Optional.empty();
        }
        return Optional.of(pause(problem, expiryMillis));
    }

    private int countDone(Invocation invocation, List<EventRecord> batch) {
        return plan.settings().reportsItemFailures()
                ? ItemFailures.countDone(invocation.payload(), batch)
                : batch.size();
    }

    private Optional<Rest> report(Condemned first, List<EventRecord> batch, LaneReader reader, DataStream stream) {
        List<EventRecord> records = batch.subList(0, Math.min(first.count(), batch.size()));
        FailureReport report = new FailureReport(plan.trigger(), tap.shard(), first.verdict(), records, tap.events());
        try {
            plan.report(report);
            failingSinceMillis = null;
        } catch (IOException e) {
            long now = plan.context().now();
            if (failingSinceMillis == null) {
                failingSinceMillis = now;
            }
            // A destination that stays away must not keep the stream from being trimmed.
            if (now - failingSinceMillis < GRACE.toMillis()
                    || records.get(records.size() - 1).arrivalMillis() >= stream.horizon(now)) {
                return Optional.of(
                        pause(new Problem("Failed to reach the on-failure destination", Reason.of(e)), Rest.NEVER));
            }
            plan.drop(report, "They expired while the on-failure destination was failing");
        }
        condemned = null;
        reader.remove(records.size());
        attempts.pass(records.size());
        return Optional.empty();
    }
}
