package dev.millrace.triggers.running;

import dev.millrace.access.Actor;
import dev.millrace.base.DestinationException;
import dev.millrace.base.Reason;
import dev.millrace.delivery.consumer.BatchHandler;
import dev.millrace.delivery.consumer.ConsumerError;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.source.SourceShard;
import dev.millrace.outbound.functions.Functions;
import dev.millrace.outbound.functions.Invocation;
import dev.millrace.triggers.events.EventEncoder;
import dev.millrace.triggers.events.EventEncoder.EventRecord;
import dev.millrace.triggers.events.Filters;
import dev.millrace.triggers.events.ItemFailures;
import dev.millrace.triggers.failures.FailureDestinations;
import dev.millrace.triggers.failures.FailureReport;
import dev.millrace.triggers.model.Trigger;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The handler of one worker: it sends batches to the trigger's function, and failures to its on-failure destination. */
final class FunctionInvoker implements BatchHandler<EventRecord> {
    // A worker gives up its thread if other callers keep the function busy for this long.
    private static final Duration BUSY_TIMEOUT = Duration.ofSeconds(2);

    private final Trigger trigger;
    private final Actor role;
    private final Filters filters;
    private final Functions functions;
    private final Functions.@Nullable Callee function;
    private final FailureDestinations destinations;

    private final EventEncoder events;

    FunctionInvoker(
            Trigger trigger,
            Actor role,
            Filters filters,
            Functions functions,
            FailureDestinations destinations,
            SourceShard shard) {
        this.trigger = trigger;
        this.role = role;
        this.filters = filters;
        this.functions = functions;
        this.destinations = destinations;
        function = functions.find(trigger.settings().functionArn()).orElse(null);
        events = new EventEncoder(shard, role.caller().arn(), trigger);
    }

    @Override
    public boolean accepts(SourceRecord record) {
        return filters.passes(record);
    }

    @Override
    public EventRecord convert(SourceRecord record) {
        return events.convert(record);
    }

    @Override
    public int sizeOf(EventRecord record) {
        return events.sizeOf(record);
    }

    @Override
    public String nameOf(EventRecord record) {
        return record.sequenceText();
    }

    @Override
    public Result handle(List<EventRecord> batch) throws IOException {
        if (function == null) {
            String advice = functions.howToConfigure(trigger.settings().functionArn());
            return failed(Outcome.UNAVAILABLE, 0, Reason.of(advice));
        }
        Invocation call = function.tryInvokeAndWait(() -> events.encode(batch), BUSY_TIMEOUT)
                .orElse(null);
        if (call == null) {
            return new Result(Outcome.BUSY, 0, null);
        }
        if (call.outcome() != Invocation.Outcome.RETURNED) {
            boolean ran = call.outcome() == Invocation.Outcome.FAILED;
            return failed(ran ? Outcome.FAILED : Outcome.UNAVAILABLE, 0, call.problem());
        }
        int done =
                trigger.settings().reportsItemFailures() ? ItemFailures.countDone(call.payload(), batch) : batch.size();
        return done == batch.size()
                ? new Result(Outcome.RETURNED, done, null)
                : failed(Outcome.RETURNED, done, Reason.of("It failed the records from " + nameOf(batch.get(done))));
    }

    @Override
    public Optional<String> report(List<EventRecord> records, Failure failure) throws IOException {
        String arn = trigger.settings().onFailure();
        if (arn != null) {
            try {
                destinations.of(arn).send(new FailureReport(trigger, failure, records, events), role);
            } catch (IllegalArgumentException noLongerConfigured) {
                throw new DestinationException(String.valueOf(noLongerConfigured.getMessage()));
            }
        }
        return Optional.ofNullable(arn);
    }

    private static Result failed(Outcome outcome, int done, Reason reason) {
        return new Result(outcome, done, new ConsumerError("Function call failed", reason));
    }
}
