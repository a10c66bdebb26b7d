package dev.millrace.iceberg.tables;

import dev.millrace.base.DestinationException;
import dev.millrace.base.metrics.Amount;
import dev.millrace.objects.ObjectId;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * What a table's properties say of one writer's commits.
 *
 * <p>Under version 2 of the checkpoint, a commit was marked by the batch's number and the attempt, and its files were named so.
 * Those two properties are left as they are, since they tell what became of a batch that was half done then.
 *
 * @param numbered the last batch that was marked by its number, or -1 if the table has no such mark
 */
record CommitMarkers(UUID writer, @Nullable CommitMarker last, long numbered, String numberedAttempt) {
    static CommitMarkers of(UUID writer, Map<String, String> properties) throws DestinationException {
        String number = properties.getOrDefault(CommitMarker.property(writer, "batch"), "");
        return new CommitMarkers(
                writer,
                CommitMarker.of(writer, properties),
                number.matches("\\d{1,18}") ? Long.parseLong(number) : -1,
                properties.getOrDefault(CommitMarker.property(writer, "attempt"), ""));
    }

    boolean isEmpty() {
        return last == null && numbered < 0;
    }

    CommitMarkers with(CommitMarker next) {
        return new CommitMarkers(writer, next, numbered, numberedAttempt);
    }

    /** Returns the last commit, if that was made for this batch. */
    Optional<CommitMarker> of(TableBatchId batch) {
        return Optional.ofNullable(last).filter(mark -> mark.attempt().batch().equals(batch.id()));
    }

    boolean hasRowsOf(TableBatchId batch) {
        return of(batch).filter(mark -> !mark.givenUp()).isPresent()
                || (batch.knownByNumber() && numbered == batch.number());
    }

    /** Returns what the commit of the batch's rows refused, or null if the table does not have them. */
    @Nullable
    Map<String, Amount> refusedOf(TableBatchId batch) {
        return hasRowsOf(batch) ? of(batch).map(CommitMarker::refused).orElse(Map.of()) : null;
    }

    boolean endsWith(AttemptId attempt) {
        return last != null && last.attempt().equals(attempt);
    }

    /** Whether the table has taken batches that the checkpoint does not know of. */
    boolean isAheadOf(TableBatchId batch) {
        return of(batch).isEmpty() && (last == null ? numbered : last.batchNumber()) >= batch.number();
    }

    /** Begins an attempt from these marks. Without one, the table's version stands in, since a mark may have been removed. */
    AttemptId nextAttempt(UUID batch, TableMetadata table) {
        long snapshot =
                table.currentSnapshot() == null ? 0 : table.currentSnapshot().snapshotId();
        return AttemptId.next(
                batch,
                last == null
                        ? HexFormat.of().toHexDigits(snapshot + table.lastSequenceNumber())
                        : last.attempt().id());
    }

    /** Whether the file is of an attempt that has lost, at this batch or one that was given up. The batch must be settled. */
    boolean isRival(ObjectId file, TableBatchId batch, Set<UUID> givenUp) {
        String byNumber = writer + "-" + batch.number() + "-";
        if (batch.knownByNumber() && file.fileName().startsWith(byNumber)) {
            // Past the batch, the table no longer says which attempt won.
            return numbered < batch.number()
                    || (numbered == batch.number()
                            && !numberedAttempt.isEmpty()
                            && !file.fileName().startsWith(byNumber + numberedAttempt + "-"));
        }
        return isRival(file, Set.of(batch.id())) || isRival(file, givenUp);
    }

    /** Whether the file is of an attempt at one of the batches that has lost to the last commit. */
    boolean isRival(ObjectId file, Set<UUID> batches) {
        return last != null && last.attempt().supersedes(file, batches::contains);
    }
}
