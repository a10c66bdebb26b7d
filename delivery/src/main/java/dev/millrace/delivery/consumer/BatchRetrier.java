package dev.millrace.delivery.consumer;

import static dev.millrace.delivery.consumer.WorkerScheduler.NEVER;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Backoff;
import dev.millrace.base.Reason;
import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.consumer.BatchHandler.Cause;
import dev.millrace.delivery.consumer.BatchHandler.Failure;
import dev.millrace.delivery.consumer.BatchHandler.Outcome;
import dev.millrace.delivery.consumer.BatchReader.Entry;
import dev.millrace.delivery.consumer.WorkerScheduler.Wait;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Calls the handler with one worker's batches, and retries, bisects or gives up those that fail. It remembers a batch only
 * by its size, since the source gives the same records again. Nothing here is stored, so a restart resets the retries.
 */
final class BatchRetrier<R> {
    /** How long a failure must last before it costs expired records. A handler may start later than the server. */
    static final long GRACE_MILLIS = Duration.ofMinutes(10).toMillis();

    private static final Backoff BACKOFF = new Backoff(250, 60_000, 0);

    private final ConsumerPolicy policy;
    private final BatchHandler<R> handler;
    private final ConsumerMonitor monitor;
    private final InstantSource clock;
    private final Runnable requireOwnership;
    private final String shard;

    // The batches whose size is fixed, in order. Only the first has been tried, and the next three fields describe it.
    private final Deque<Integer> sizes = new ArrayDeque<>();
    private int calls;
    private int pauses;
    private boolean lastCallFailed;
    private @Nullable GivenUp givenUp;

    // These span batches. Otherwise each batch would wait out the grace period again.
    private long handlerFailingSinceMillis = NEVER;
    private long reportsFailingSinceMillis = NEVER;
    private long pastRetentionSinceMillis = NEVER;

    /** The first records of the batch, which have yet to be reported. */
    private record GivenUp(int count, Failure failure) {}

    BatchRetrier(
            ConsumerPolicy policy,
            BatchHandler<R> handler,
            ConsumerMonitor monitor,
            InstantSource clock,
            Runnable requireOwnership,
            String shard) {
        this.policy = policy;
        this.handler = handler;
        this.monitor = monitor;
        this.clock = clock;
        this.requireOwnership = requireOwnership;
        this.shard = shard;
    }

    /** Whether a batch has been tried. Such a batch waits for no window, and no later record joins it. */
    boolean hasOpenBatch() {
        return !sizes.isEmpty();
    }

    /** Makes one call or one report, and removes the finished records from the reader. Returns any wait that must follow. */
    Optional<Wait> advance(BatchReader<R> reader, ConsumerSource.Snapshot source) throws IOException {
        List<Entry<R>> batch = reader.peek(requireNonNullElse(sizes.peek(), policy.maxRecords()));
        if (sizes.isEmpty()) {
            sizes.push(batch.size());
        }
        long now = clock.millis();
        long firstMillis = batch.get(0).arrivalMillis();
        long ageLimit = now - policy.maxAgeMillis();
        long oldestAllowed = Math.max(ageLimit, source.horizon(now));
        if (givenUp == null) {
            // A stop of the server may have held records past the retention. They still go to the handler,
            // unless it has been failing, or too slow to catch up, for the whole grace period.
            pastRetentionSinceMillis =
                    firstMillis < source.horizon(now) ? Math.min(pastRetentionSinceMillis, now) : NEVER;
            boolean inGrace = now - Math.min(pastRetentionSinceMillis, handlerFailingSinceMillis) < GRACE_MILLIS;
            givenUp = findGivenUp(batch, inGrace ? ageLimit : oldestAllowed);
        }
        return givenUp != null
                ? report(batch.subList(0, Math.min(givenUp.count(), batch.size())), givenUp.failure(), reader, source)
                : call(batch, reader, now + firstMillis - oldestAllowed + 1);
    }

    /** Logs an error and returns the next back-off, which ends by {@code latestMillis}. */
    Wait backOff(WorkerError error, long latestMillis) {
        monitor.failed(shard, error);
        return new Wait(Math.min(latestMillis, clock.millis() + BACKOFF.pauseMillis(++pauses)), null, error);
    }

    /** Is called after a failure of ours, whose duration must not count against the handler. */
    void restartGrace() {
        handlerFailingSinceMillis = NEVER;
        reportsFailingSinceMillis = NEVER;
        pastRetentionSinceMillis = NEVER;
    }

    /** Forgets the open batches, after the worker has skipped their records. */
    void reset() {
        sizes.clear();
        calls = 0;
        pauses = 0;
        givenUp = null;
        restartGrace();
    }

    private @Nullable GivenUp findGivenUp(List<Entry<R>> batch, long oldestAllowed) {
        if (batch.get(0).size() > policy.maxBytes()) {
            return giveUp(1, batch.get(0).damaged() ? Cause.DAMAGED : Cause.TOO_LARGE);
        }
        if (calls > policy.maxRetries()) {
            return giveUp(batch.size(), Cause.RETRIES_EXHAUSTED);
        }
        long old = batch.stream()
                .takeWhile(entry -> entry.arrivalMillis() < oldestAllowed)
                .count();
        return old == 0 ? null : giveUp((int) old, Cause.TOO_OLD);
    }

    private GivenUp giveUp(int count, Cause cause) {
        return new GivenUp(count, new Failure(cause, calls, lastCallFailed, UUID.randomUUID(), clock.millis()));
    }

    /** {@code expiryMillis} is when the first record becomes too old. */
    private Optional<Wait> call(List<Entry<R>> batch, BatchReader<R> reader, long expiryMillis) throws IOException {
        BatchHandler.Result result =
                handler.handle(batch.stream().map(Entry::record).toList());
        if (result.outcome() == Outcome.BUSY) {
            return Optional.of(Wait.NONE);
        }
        reportsFailingSinceMillis = NEVER;
        handlerFailingSinceMillis = Math.min(handlerFailingSinceMillis, clock.millis());
        if (result.outcome() != Outcome.RETURNED) {
            // A server that stops ends the calls under way. That must not use up a retry.
            requireOwnership.run();
        }
        if (result.outcome() == Outcome.UNAVAILABLE) {
            return Optional.of(backOff(requireNonNull(result.error()), expiryMillis));
        }
        monitor.activity.invoked(amountOf(batch.subList(0, result.done())));
        remove(result.done(), reader);
        if (result.done() == batch.size()) {
            handlerFailingSinceMillis = NEVER;
            monitor.succeeded();
            return Optional.empty();
        }
        if (!bisect(result.done())) {
            calls++;
            lastCallFailed = result.outcome() == Outcome.FAILED;
            if (calls <= policy.maxRetries()) {
                return Optional.of(backOff(requireNonNull(result.error()), expiryMillis));
            }
        }
        monitor.failed(shard, requireNonNull(result.error()));
        return Optional.empty();
    }

    /** Returns whether a failed batch was split: after its {@code done} records, or in halves if there are none. */
    private boolean bisect(int done) {
        int left = sizes.element();
        if (!policy.bisects() || done + left == 1) {
            return false;
        }
        if (done == 0) {
            sizes.pop();
            sizes.push(left / 2);
            sizes.push(left - left / 2);
        }
        return true;
    }

    private Optional<Wait> report(
            List<Entry<R>> entries, Failure failure, BatchReader<R> reader, ConsumerSource.Snapshot source) {
        Entry<R> last = entries.get(entries.size() - 1);
        String message = "shard=%s records=%d from=%s to=%s condition=%s The records were given up"
                .formatted(
                        shard,
                        entries.size(),
                        handler.nameOf(entries.get(0).record()),
                        handler.nameOf(last.record()),
                        failure.cause());
        try {
            Optional<String> destination =
                    handler.report(entries.stream().map(Entry::record).toList(), failure);
            if (destination.isPresent()) {
                monitor.activity.reported(failure.cause().toString(), amountOf(entries));
                monitor.reported(message + ", and reported to " + destination.get());
            } else {
                monitor.expired(entries.size(), message + ". There is no on-failure destination");
            }
            reportsFailingSinceMillis = NEVER;
        } catch (IOException e) {
            long now = clock.millis();
            reportsFailingSinceMillis = Math.min(reportsFailingSinceMillis, now);
            if (now - reportsFailingSinceMillis < GRACE_MILLIS || last.arrivalMillis() >= source.horizon(now)) {
                return Optional.of(
                        backOff(new WorkerError("Failed to reach the on-failure destination", Reason.of(e)), NEVER));
            }
            // A destination that stays down must not keep the source from being trimmed.
            monitor.expired(entries.size(), message + ". They expired while the on-failure destination was failing");
        }
        givenUp = null;
        remove(entries.size(), reader);
        return Optional.empty();
    }

    /** Removes the first records of the batch. The rest of the batch keeps its count of calls. */
    private void remove(int count, BatchReader<R> reader) {
        reader.remove(count);
        int left = sizes.pop() - count;
        if (left > 0) {
            sizes.push(left);
        } else {
            calls = 0;
            pauses = 0;
        }
    }

    private Amount amountOf(List<Entry<R>> entries) {
        return new Amount(
                entries.size(), entries.stream().mapToLong(Entry::dataBytes).sum());
    }
}
