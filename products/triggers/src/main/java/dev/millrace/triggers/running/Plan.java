package dev.millrace.triggers.running;

import dev.millrace.access.Actor;
import dev.millrace.base.DestinationException;
import dev.millrace.base.Reason;
import dev.millrace.base.ThrottledLog;
import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.activity.DeliveryActivity;
import dev.millrace.delivery.kinesis.SharedPolls;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.outbound.functions.Functions;
import dev.millrace.outbound.functions.Invocation;
import dev.millrace.store.Logs;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.triggers.events.EventRecord;
import dev.millrace.triggers.events.Events;
import dev.millrace.triggers.events.Filters;
import dev.millrace.triggers.failures.FailureReport;
import dev.millrace.triggers.model.Roles;
import dev.millrace.triggers.model.Trigger;
import dev.millrace.triggers.model.TriggerSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One version of a trigger's settings, made ready for its lanes. Any thread may use it. */
final class Plan {
    private static final Logger LOG = LoggerFactory.getLogger(Plan.class);

    // A function that others keep busy for longer must not hold a thread of this trigger's.
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private final Context context;
    private final Trigger trigger;
    private final @Nullable Filters filters;
    private final ReadLimiter pace;
    private final Actor role;
    private final Logs logs;
    private final Functions.@Nullable Callee callee;
    private final ThrottledLog failures = new ThrottledLog(Plan.class);
    private final ThrottledLog deadLetters = new ThrottledLog(Plan.class);
    private final DeliveryActivity activity;
    private final AtomicLong givenUp = new AtomicLong();
    private volatile @Nullable String lastResult;
    private volatile @Nullable Problem lastTraced;

    Plan(Context context, Trigger trigger) {
        this.context = context;
        this.trigger = trigger;
        activity = context.deliveryActivities().of(trigger.arn().id());
        role = context.roles().of(trigger);
        logs = context.store().logsReadBy(role);
        filters = settings().filters().isEmpty() ? null : new Filters(settings().filters());
        ReadLimiter limit =
                unpacks() ? new ReadLimiter.FanOut() : new ReadLimiter.Polling(new SharedPolls(context.throttles()));
        pace = context.limits().enforced() ? limit : ReadLimiter.FREE;
        callee = context.functions().find(settings().functionArn()).orElse(null);
    }

    Context context() {
        return context;
    }

    DeliveryActivity activity() {
        return activity;
    }

    Trigger trigger() {
        return trigger;
    }

    TriggerSettings settings() {
        return trigger.settings();
    }

    /** Returns the logs as the role may decrypt them. */
    Logs logs() {
        return logs;
    }

    void requireMayRead() {
        role.require(Roles.toRead(trigger.input()));
    }

    ReadLimiter pace() {
        return pace;
    }

    /** As on AWS, only fan-out takes the KPL's aggregates apart. */
    boolean unpacks() {
        return trigger.input().consumer() != null;
    }

    boolean wants(SourceRecord record) {
        return filters == null || filters.passes(record);
    }

    long windowMillis() {
        return Math.min(
                settings().windowSeconds() * 1000L, context.longestWait().toMillis());
    }

    /** Records that arrived before this time are older than MaximumRecordAgeInSeconds. */
    long oldestAllowed(long nowMillis) {
        int seconds = settings().maxAgeSeconds();
        return seconds == TriggerSettings.NO_LIMIT ? Long.MIN_VALUE : nowMillis - seconds * 1000L;
    }

    /** A lane that waited for the function would only keep a thread from other triggers. */
    int maxTurns() {
        return Math.min(context.maxTurns(), callee == null ? 1 : callee.concurrency());
    }

    Events eventsOf(StreamShard shard) {
        return new Events(
                shard,
                role.caller().arn(),
                trigger.arn().scope().region(),
                trigger.input().name());
    }

    /** Returns nothing if the function is busy with other calls. */
    Optional<Invocation> invoke(Supplier<byte[]> event) throws IOException {
        return callee == null
                ? Optional.of(new Invocation(
                        Invocation.Outcome.NOT_FOUND,
                        new byte[0],
                        Reason.of(context.functions().howToConfigure(settings().functionArn()))))
                : callee.tryInvokeAndWait(event, TIMEOUT);
    }

    void report(FailureReport report) throws IOException {
        String arn = settings().onFailure();
        if (arn == null) {
            drop(report, "The trigger has no on-failure destination");
            return;
        }
        try {
            context.destinations().of(arn).send(report, role);
        } catch (IllegalArgumentException noLongerConfigured) {
            throw new DestinationException(String.valueOf(noLongerConfigured.getMessage()));
        }
        activity.reported(report.verdict().condition().toString(), amountOf(report.records()));
        deadLetters.warn(trigger.jobName() + " " + report + " The records were given up, and reported to " + arn);
    }

    void drop(FailureReport report, String why) {
        expire(report.records().size(), report + " The records were given up. " + why);
    }

    /** Counts and logs records that reach neither the function nor an on-failure destination. */
    void expire(long records, String why) {
        activity.expired(records, 0);
        givenUp.addAndGet(records);
        LOG.error("{} expiredRecords={} {}", trigger.jobName(), records, why);
    }

    /** Returns how many records have expired since the last call, for the checkpoint. */
    long takeGivenUp() {
        return givenUp.getAndSet(0);
    }

    /** Logs the stack trace of a failure of ours, unless it only repeats the last. */
    void trace(Problem problem, Throwable failure) {
        if (!problem.equals(lastTraced)) {
            lastTraced = problem;
            LOG.error("{} failed inside Millrace, and will be tried again", trigger.jobName(), Reason.traceOf(failure));
        }
    }

    static Amount amountOf(List<EventRecord> records) {
        return new Amount(
                records.size(),
                records.stream().mapToLong(EventRecord::dataBytes).sum());
    }

    void noteSuccess() {
        lastResult = "OK";
    }

    void note(Problem problem, StreamShard shard) {
        lastResult = problem.result();
        failures.error(trigger.jobName() + " shard=" + shard.id() + " " + problem);
    }

    Optional<String> lastResult() {
        return Optional.ofNullable(lastResult);
    }
}
