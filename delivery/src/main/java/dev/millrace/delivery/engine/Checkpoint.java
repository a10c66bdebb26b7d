package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.Source;

import static java.util.Objects.requireNonNullElse;

import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All that a delivery remembers. This is a stored format. Version 1 has only the first three components.
 *
 * @param batches how many have been begun, the intent included
 * @param frontier what lies before it is delivered, is staged, or is in the intent
 * @param passedMillis when some record arrived that is delivered or staged. A feed of one shard may be trimmed up to it.
 * @param expiredRecords how many it has had to let go
 * @param feedId the {@link Source#id} that the positions belong to, if the feed has one. It is new in version 3.
 */
record Checkpoint(
        long batches,
        ShardOffsets frontier,
        @Nullable Intent intent,
        @Nullable SpoolState stage,
        long passedMillis,
        long expiredRecords,
        @Nullable String feedId) {
    static Checkpoint at(ShardOffsets start) {
        return new Checkpoint(0, start, null, null, 0, 0, null);
    }

    SpoolState staged() {
        return requireNonNullElse(stage, SpoolState.NOTHING);
    }

    boolean hasIntentOfFeed() {
        return intent != null && intent.buffers() == null;
    }

    /** Whether its positions are known to be this feed's. */
    boolean reads(Source feed) {
        return Objects.equals(feedId, feed.id());
    }

    Checkpoint reading(@Nullable String id) {
        return new Checkpoint(batches, frontier, intent, stage, passedMillis, expiredRecords, id);
    }

    Checkpoint beginning(Intent next, ShardOffsets past) {
        return new Checkpoint(batches + 1, past, next, stage, passedMillis, expiredRecords, feedId);
    }

    Checkpoint with(@Nullable Intent changed) {
        return new Checkpoint(batches, frontier, changed, stage, passedMillis, expiredRecords, feedId);
    }

    Checkpoint with(ShardOffsets changed) {
        return new Checkpoint(batches, changed, intent, stage, passedMillis, expiredRecords, feedId);
    }

    Checkpoint with(SpoolState changed) {
        return new Checkpoint(batches, frontier, intent, changed, passedMillis, expiredRecords, feedId);
    }

    /** Forgets some parts of the intent, or staged buffers. */
    Checkpoint without(Set<String> partIds) {
        return new Checkpoint(
                batches,
                frontier,
                intent == null ? null : intent.without(partIds, staged()),
                stage == null ? null : stage.without(buffer -> partIds.contains(buffer.partId())),
                passedMillis,
                expiredRecords,
                feedId);
    }

    /** Notes that a batch of the feed's, or of staged buffers, is no longer needed. */
    Checkpoint past(Intent done) {
        Set<Long> buffers = done.buffers();
        return new Checkpoint(
                batches,
                frontier,
                null,
                buffers == null ? stage : staged().without(buffer -> buffers.contains(buffer.number())),
                done.ranges().stream().mapToLong(Intent.Range::oldestMillis).reduce(passedMillis, Math::max),
                expiredRecords,
                feedId);
    }

    Checkpoint losing(long records) {
        return new Checkpoint(batches, frontier, intent, stage, passedMillis, expiredRecords + records, feedId);
    }
}
