package dev.millrace.delivery.engine;

import static java.util.Objects.requireNonNullElse;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All that a delivery remembers. This is a stored format. Version 1 has only the first three components.
 *
 * @param batches how many have been begun, the intent included
 * @param frontier what lies before it is delivered, is staged, or is in the intent
 * @param passedMillis when some record arrived that is delivered or staged. A feed of one shard may be trimmed up to it.
 * @param expiredRecords how many it has had to let go
 */
record Checkpoint(
        long batches,
        Frontier frontier,
        @Nullable Intent intent,
        @Nullable Staged stage,
        long passedMillis,
        long expiredRecords) {
    static Checkpoint at(Frontier start) {
        return new Checkpoint(0, start, null, null, 0, 0);
    }

    Staged staged() {
        return requireNonNullElse(stage, Staged.NOTHING);
    }

    Checkpoint beginning(Intent next, Frontier past) {
        return new Checkpoint(batches + 1, past, next, stage, passedMillis, expiredRecords);
    }

    Checkpoint with(@Nullable Intent changed) {
        return new Checkpoint(batches, frontier, changed, stage, passedMillis, expiredRecords);
    }

    Checkpoint with(Frontier changed) {
        return new Checkpoint(batches, changed, intent, stage, passedMillis, expiredRecords);
    }

    Checkpoint with(Staged changed) {
        return new Checkpoint(batches, frontier, intent, changed, passedMillis, expiredRecords);
    }

    /** Forgets some parts of the intent, or staged buffers. */
    Checkpoint without(Set<String> partIds) {
        return new Checkpoint(
                batches,
                frontier,
                intent == null ? null : intent.without(partIds, staged()),
                stage == null ? null : stage.without(buffer -> partIds.contains(buffer.partId())),
                passedMillis,
                expiredRecords);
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
                expiredRecords);
    }

    Checkpoint losing(long records) {
        return new Checkpoint(batches, frontier, intent, stage, passedMillis, expiredRecords + records);
    }
}
