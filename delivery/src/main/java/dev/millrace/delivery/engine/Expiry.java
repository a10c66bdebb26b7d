package dev.millrace.delivery.engine;

import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A destination that stays away must not fill the disk, so a delivery that keeps failing lets expired records go. */
final class Expiry {
    static final String WHILE_FAILING = "They expired while the destination was failing";

    private static final Logger LOG = LoggerFactory.getLogger(Expiry.class);

    // After a long stop, a destination that starts a little later than the server must not cost the backlog.
    private static final Duration GRACE = Duration.ofMinutes(10);

    private final Cursor cursor;
    private final InstantSource clock;
    private final String job;
    private long failingSinceMillis = Long.MAX_VALUE;

    Expiry(Cursor cursor, InstantSource clock, String job) {
        this.cursor = cursor;
        this.clock = clock;
        this.job = job;
    }

    void noteSuccess() {
        failingSinceMillis = Long.MAX_VALUE;
    }

    /** {@code finished} names the parts of the intent that are delivered. */
    void noteFailure(Feed feed, Buffering buffering, Set<String> finished) {
        long now = clock.millis();
        failingSinceMillis = Math.min(failingSinceMillis, now);
        if (now - failingSinceMillis < GRACE.toMillis()) {
            return;
        }
        long horizon = feed.horizon(now);
        Checkpoint before = cursor.refresh();
        Checkpoint after = buffering.perShard()
                ? withoutExpiredParts(before.without(finished), feed, horizon)
                : withExpiredIntent(before, horizon);
        after = pastExpired(after, feed, horizon);
        if (!after.equals(before)) {
            store(after, WHILE_FAILING);
            cursor.forget();
        }
    }

    /** Moves a checkpoint's frontier past the records that arrived before the horizon, and counts them as lost. */
    static Checkpoint pastExpired(Checkpoint checkpoint, Feed feed, long horizon) {
        Backlog expired = new Backlog(checkpoint.frontier());
        expired.extend(feed, horizon, Long.MAX_VALUE);
        return expired.bytes() == 0
                ? checkpoint
                : checkpoint
                        .losing(Intent.ofRanges(expired.take(Long.MAX_VALUE)).records())
                        .with(expired.frontier());
    }

    /** Stores a checkpoint, and logs the records that it has lost. */
    void store(Checkpoint after, String why) {
        long lost = after.expiredRecords() - cursor.current().expiredRecords();
        cursor.store(after);
        if (lost > 0) {
            LOG.error("delivery={} expiredRecords={} {}. That makes {} in all", job, lost, why, after.expiredRecords());
        }
    }

    /** A batch that is one object stays, and later delivers whatever the stream still has of it. */
    private static Checkpoint withExpiredIntent(Checkpoint checkpoint, long horizon) {
        Intent intent = checkpoint.intent();
        return intent != null && intent.oldestMillis() < horizon ? checkpoint.with(intent.asExpired()) : checkpoint;
    }

    /** A part goes once all of its records have expired. */
    private static Checkpoint withoutExpiredParts(Checkpoint checkpoint, Feed feed, long horizon) {
        Map<String, Long> expired = new HashMap<>();
        Intent intent = checkpoint.intent();
        for (Intent.Range range : intent == null ? List.<Intent.Range>of() : intent.ranges()) {
            if (range.oldestMillis() < horizon
                    && feed.measure(range.shard(), range.from(), horizon, 2 * range.bytes())
                                    .records()
                            >= range.records()) {
                expired.put(range.partId(), range.records());
            }
        }
        checkpoint.staged().buffers().stream()
                .filter(buffer -> buffer.newestMillis() < horizon)
                .forEach(buffer -> expired.put(buffer.partId(), buffer.records()));
        return checkpoint
                .without(expired.keySet())
                .losing(expired.values().stream().mapToLong(Long::longValue).sum());
    }
}
