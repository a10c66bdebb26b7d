package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.Source;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.millrace.delivery.activity.DeliveryActivity;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets records of a delivery go. Each is counted in the checkpoint and the metrics, and logged as an error.
 *
 * <p>A destination that stays away must not fill the disk, so a delivery that keeps failing lets expired records go.
 */
final class Expiry {
    static final String WHILE_FAILING = "They expired while the destination was failing";
    static final String BY_SOURCE = "Their source deleted them before they were delivered";

    private static final Logger LOG = LoggerFactory.getLogger(Expiry.class);

    // After a long stop, a destination that starts a little later than the server must not cost the backlog.
    private static final Duration GRACE = Duration.ofMinutes(10);

    private final Cursor cursor;
    private final DeliveryActivity activity;
    private final InstantSource clock;
    private long failingSinceMillis = Long.MAX_VALUE;

    Expiry(Cursor cursor, InstantSource clock) {
        this.cursor = cursor;
        this.activity = cursor.activity();
        this.clock = clock;
    }

    /** Returns {@link Long#MAX_VALUE} unless the destination is failing. */
    long failingSinceMillis() {
        return failingSinceMillis;
    }

    void noteFailingSince(long millis) {
        failingSinceMillis = Math.min(failingSinceMillis, millis);
    }

    void noteNotFailing() {
        failingSinceMillis = Long.MAX_VALUE;
    }

    /** Notes a failure of the destination. */
    void noteFailure(Source feed, Buffering buffering) {
        long now = clock.millis();
        noteFailingSince(now);
        if (now - failingSinceMillis < GRACE.toMillis()) {
            return;
        }
        long horizon = feed.horizon(now);
        Checkpoint checkpoint = cursor.refresh();
        Intent intent = checkpoint.intent();
        if (buffering.perShard()) {
            drop(
                    range -> range.oldestMillis() < horizon
                            && feed.measure(range.shard(), range.from(), horizon, 2 * range.bytes())
                                            .records()
                                    >= range.records(),
                    buffer -> buffer.newestMillis() < horizon,
                    WHILE_FAILING);
        } else if (intent != null && !intent.expired() && intent.oldestMillis() < horizon) {
            // A batch that is one object stays, and later delivers whatever the stream still has of it.
            cursor.store(checkpoint.with(intent.asExpired()));
        }
        dropBacklog(feed, horizon, WHILE_FAILING);
    }

    /** Moves the frontier past the records that arrived before a time, and returns whether there were any. */
    boolean dropBacklog(Source feed, long beforeMillis, String why) {
        Backlog expired = new Backlog(cursor.current().frontier());
        expired.extend(feed, beforeMillis, Long.MAX_VALUE);
        return dropAll(expired, why);
    }

    /** Lets go of all that is neither delivered nor staged. Without the feed, only what was measured before is known. */
    void dropFeed(@Nullable Source feed, String why) {
        cursor.refresh();
        Backlog measured = cursor.backlog();
        drop(range -> true, buffer -> false, why);
        if (feed == null) {
            dropAll(measured, why);
        } else {
            dropBacklog(feed, Long.MAX_VALUE, why);
        }
    }

    void dropStaged(String why) {
        cursor.refresh();
        drop(range -> false, buffer -> true, why);
    }

    /** Lets go of records that the stream has trimmed from the batch under way, and returns the batch as it is then. */
    Intent dropTrimmed(long lost) {
        Intent smaller = requireNonNull(cursor.current().intent()).lacking(lost);
        store(cursor.current().with(smaller), lost, WHILE_FAILING);
        return smaller;
    }

    /** Stores a checkpoint that is past some records of the feed which were never read. */
    void store(Checkpoint after, long lost, String why) {
        store(after, lost, 0, why);
    }

    private boolean dropAll(Backlog backlog, String why) {
        if (backlog.bytes() == 0) {
            return false;
        }
        try {
            long lost = Intent.ofRanges(backlog.take(Long.MAX_VALUE)).records();
            store(cursor.current().with(backlog.frontier()), lost, why);
        } finally {
            cursor.forgetBacklog();
        }
        return true;
    }

    /** Takes the chosen parts out of the checkpoint, and those that are known to be delivered with them. */
    private void drop(Predicate<Intent.Range> ranges, Predicate<SpoolState.Buffer> buffers, String why) {
        Attempts attempts = cursor.attempts();
        Checkpoint rest = cursor.current().without(attempts.finished());
        Intent intent = rest.intent();
        Map<String, Long> ofFeed = (intent == null ? Stream.<Intent.Range>of() : intent.ranges().stream())
                .filter(ranges)
                .collect(toMap(Intent.Range::partId, Intent.Range::records));
        Map<String, Long> staged = rest.staged().buffers().stream()
                .filter(buffers)
                .collect(toMap(SpoolState.Buffer::partId, SpoolState.Buffer::records));
        Set<String> gone = new HashSet<>(ofFeed.keySet());
        gone.addAll(staged.keySet());
        Checkpoint after = rest.without(gone);
        if (after.equals(cursor.current())) {
            return;
        }
        store(after, sumOf(ofFeed), sumOf(staged), why);
        gone.forEach(attempts::forget);
        if (cursor.current().intent() == null && !attempts.finished().isEmpty()) {
            cursor.countDelivered(attempts);
        }
    }

    private void store(Checkpoint after, long unread, long staged, String why) {
        long lost = unread + staged;
        cursor.store(after.losing(lost));
        if (lost > 0) {
            activity.expired(unread, staged);
            LOG.error(
                    "{} expiredRecords={} {}. That makes {} in all",
                    cursor.job(),
                    lost,
                    why,
                    cursor.current().expiredRecords());
        }
    }

    private static long sumOf(Map<String, Long> counts) {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }
}
