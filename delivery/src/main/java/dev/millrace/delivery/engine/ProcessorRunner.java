package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.Source;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.ExplainedException;
import dev.millrace.delivery.scheduling.RetryLater;
import dev.millrace.store.LogId;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Takes a delivery's batches through its stage, and keeps an attempt alive while the stage waits to try again. */
final class ProcessorRunner {
    // The log is trimmed of what is a day old and not committed, so an attempt must end well before that.
    private static final Duration LONGEST_ATTEMPT = Duration.ofHours(12);

    private final Engine engine;
    private final Cursor cursor;
    private final LogId log;
    private final Expiry expiry;

    private long tag = ThreadLocalRandom.current().nextLong();
    private @Nullable Attempt attempt;

    private record Attempt(
            Checkpoint base,
            Processor stage,
            Intent input,
            ShardOffsets past,
            SpoolWriter output,
            Attempts passes,
            long begunMillis) {}

    ProcessorRunner(Engine engine, Cursor cursor, LogId log, Expiry expiry) {
        this.expiry = expiry;
        this.engine = engine;
        this.cursor = cursor;
        this.log = log;
    }

    /** Goes on with the attempt that had to wait, or gives it up if it no longer counts. Returns false if there is none. */
    boolean resume(Source feed, Route route) throws IOException {
        Attempt waiting = attempt;
        if (waiting == null) {
            return false;
        }
        if (!waiting.base().equals(cursor.current()) || !waiting.stage().equals(route.stage()) || isTooOld(waiting)) {
            discard();
            return true;
        }
        run(waiting, feed);
        return true;
    }

    void begin(Source feed, Route route, Intent input, ShardOffsets past) throws IOException {
        Checkpoint base = cursor.current();
        Attempt next;
        try {
            SpoolWriter output = new SpoolWriter(engine.store(), log, tag, base.staged(), route);
            next = new Attempt(
                    base, requireNonNull(route.stage()), input, past, output, Attempts.at(input.id()), now());
        } catch (RuntimeException | Error e) {
            discard();
            throw e;
        }
        run(next, feed);
    }

    private void run(Attempt current, Source feed) throws IOException {
        attempt = current;
        try (Batch batch = Batch.ofInput(engine, cursor, feed, current.input(), current.output(), current.passes())) {
            current.stage().process(batch, current.output());
            SpoolState staged = current.output().finish();
            if (isTooOld(current)) {
                throw new ExplainedException("Processing a batch took too long, and starts again");
            }
            expiry.store(
                    current.base().past(current.input()).with(current.past()).with(staged),
                    batch.recordsLost(),
                    Expiry.BY_SOURCE);
            cursor.activity().staged(current.passes().ledger());
            current.input().noteTakenFrom(feed);
            attempt = null;
        } catch (RetryLater e) {
            throw e;
        } catch (IOException | RuntimeException | Error e) {
            discard();
            throw e;
        }
    }

    /** Its appends may yet land, anywhere in the log, so no later attempt may have its tag. */
    private void discard() {
        attempt = null;
        tag = ThreadLocalRandom.current().nextLong();
        cursor.forget();
    }

    private boolean isTooOld(Attempt begun) {
        return now() - begun.begunMillis() > LONGEST_ATTEMPT.toMillis();
    }

    private long now() {
        return engine.store().clock().millis();
    }
}
