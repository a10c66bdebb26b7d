package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.SourceShard;

import dev.millrace.delivery.source.Source;

import dev.millrace.base.Reason;
import dev.millrace.delivery.scheduling.FailureKind;
import dev.millrace.delivery.scheduling.RetryLater;
import dev.millrace.delivery.scheduling.SourceException;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finishes a delivery that is being deleted, or whose source is. It delivers all that the feed held when the drain began,
 * without waiting for buffers. What a failing destination keeps it from delivering in time is counted as expired.
 */
public final class Drain {
    /** With the pause below, this ends a deletion within the three minutes that the AWS SDKs' waiters allow. */
    public static final Duration TIMEOUT = Duration.ofMinutes(2);

    private static final long PAUSE_MILLIS = 5000;
    private static final Logger LOG = LoggerFactory.getLogger(Drain.class);

    private final Delivery delivery;
    private final Cursor cursor;
    private final Expiry expiry;
    private final InstantSource clock;
    private final Cause cause;
    private final long begunMillis;

    private @Nullable Map<Integer, Long> ends;

    public enum Cause {
        DELIVERY_DELETED("The delivery was deleted while it was failing"),
        /** The delivery lives on, so it keeps what it has staged. */
        SOURCE_DELETED("Their stream was deleted while the delivery was failing");

        private final String explanation;

        Cause(String explanation) {
            this.explanation = explanation;
        }
    }

    Drain(Delivery delivery, Cursor cursor, Expiry expiry, InstantSource clock, Cause cause) {
        this.delivery = delivery;
        this.cursor = cursor;
        this.expiry = expiry;
        this.clock = clock;
        this.cause = cause;
        this.begunMillis = clock.millis();
    }

    Cause cause() {
        return cause;
    }

    /**
     * Delivers one batch, and returns true once nothing is left.
     *
     * @param source gives nothing if the feed is gone
     */
    public boolean step(Supplier<Optional<Source>> source, Route route) throws IOException {
        long attemptMillis = clock.millis();
        // From its next failure on, a destination with an error output sends its records there, which loses none.
        boolean lastTry = attemptMillis - Math.max(begunMillis, expiry.failingSinceMillis()) >= TIMEOUT.toMillis();
        if (lastTry) {
            cursor.endRetries();
        }
        Source feed = null;
        try {
            feed = source.get().orElse(null);
            return deliverSome(feed, route);
        } catch (CancellationException e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            cursor.checkWanted();
            if (FailureKind.of(e) == FailureKind.OURS) {
                throw e;
            }
            expiry.noteFailingSince(attemptMillis);
            if (!lastTry) {
                throw e instanceof RetryLater later && later.isCounted()
                        ? later
                        : RetryLater.after(PAUSE_MILLIS, Reason.of(e));
            }
            giveUp(e instanceof SourceException ? null : feed, route, Reason.of(e));
            return true;
        }
    }

    private boolean deliverSome(@Nullable Source feed, Route route) throws IOException {
        Checkpoint checkpoint = cursor.refresh();
        if (feed != null && hasMoreOf(feed, checkpoint)) {
            delivery.step(feed, route, Long.MAX_VALUE);
            return false;
        }
        return cause == Cause.SOURCE_DELETED || !delivery.stepWithoutFeed(route);
    }

    private boolean hasMoreOf(Source feed, Checkpoint checkpoint) {
        return checkpoint.hasIntentOfFeed()
                || !checkpoint.reads(feed)
                || (!hasPassedEnds(feed, checkpoint.frontier())
                        && checkpoint.frontier().oldestIn(feed) != Long.MAX_VALUE);
    }

    /** A feed that lives on may grow for ever, so the drain stops at the ends that it first saw. */
    private boolean hasPassedEnds(Source feed, ShardOffsets frontier) {
        if (cause == Cause.SOURCE_DELETED) {
            return false;
        }
        if (ends == null) {
            ends = feed.ends(
                    feed.shards().all().stream().map(SourceShard::index).toList());
        }
        return frontier.hasPassed(ends);
    }

    private void giveUp(@Nullable Source feed, Route route, Reason reason) {
        Intent intent = cursor.refresh().intent();
        if (intent != null && (cause == Cause.DELIVERY_DELETED || intent.buffers() == null)) {
            try {
                delivery.abandon(route.sink());
            } catch (CancellationException e) {
                throw e;
            } catch (IOException | RuntimeException e) {
                LOG.warn("{} may leave files of its last batch: {}", cursor.job(), Reason.of(e));
            }
        }
        String why = cause.explanation + ": " + reason;
        expiry.dropFeed(feed, why);
        if (cause == Cause.DELIVERY_DELETED) {
            expiry.dropStaged(why);
        }
    }
}
