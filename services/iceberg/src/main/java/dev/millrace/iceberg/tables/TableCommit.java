package dev.millrace.iceberg.tables;

import dev.millrace.base.DestinationException;
import java.io.IOException;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.metrics.CommitMetricsResult;
import org.apache.iceberg.metrics.CommitReport;
import org.apache.iceberg.metrics.CounterResult;
import org.apache.iceberg.metrics.MetricsReport;
import org.jspecify.annotations.Nullable;

/** Carries out one {@link Attempt}: writes its files, and commits them with the writer's new mark. */
final class TableCommit {
    private final BaseTable table;
    private final TableOwnership tenure;
    private final TableFailures failures;
    private final Marks before;
    private final DeliveryTable.Records batch;
    private final Attempt attempt;
    private final CountedOperations operations;
    private final TableMaintenance upkeep;

    // After most failures Iceberg would delete its manifests, although a repeated request may have committed them.
    private final Queue<String> unused = new ConcurrentLinkedQueue<>();
    private boolean filesLeft;

    TableCommit(
            BaseTable table, TableOwnership tenure, TableFailures failures, Marks before, DeliveryTable.Records batch) {
        this.table = table;
        this.tenure = tenure;
        this.failures = failures;
        this.before = before;
        this.batch = batch;
        this.attempt = before.nextAttempt(batch.id(), table.operations().current());
        this.operations = new CountedOperations(table.operations(), failures, before, attempt, batch::requireCurrent);
        this.upkeep = new TableMaintenance(table, failures.lake().buckets());
    }

    /** Commits the batch's rows, and returns the table's marks afterwards. */
    Marks append() throws IOException {
        return orDiscard(() -> {
            AppendFiles append = failures.bySettings(this::newAppend);
            Layout layout = failures.bySettings(() -> tenure.layoutOf(table));
            DataFileSet fileSet = failures.bySettings(() -> new DataFileSet(table, layout, attempt, failures));
            Map<String, DeliveryTable.Refused> refused;
            boolean anyRow;
            try (PartitionedWriter files =
                    new PartitionedWriter(fileSet, layout, failures.lake().scratch())) {
                refused = batch.feed(json -> files.add(layout.read(json), json));
                anyRow = !files.isEmpty();
                if (anyRow) {
                    files.finishInto(append, batch::checkWanted);
                }
            }
            batch.filesAreWhole();
            operations.set(tenure.propertiesToSet(table));
            // Even without rows a replay commits, which shuts out an earlier attempt's commit that is under way.
            return anyRow || batch.isReplay()
                    ? commit(append, new Mark(attempt, batch.number(), false, refused))
                    : before;
        });
    }

    /** Commits no rows, which shuts out the batch's earlier attempts. Returns the table's marks afterwards. */
    Marks abandon() throws IOException {
        return orDiscard(
                () -> commit(failures.bySettings(this::newAppend), new Mark(attempt, batch.number(), true, Map.of())));
    }

    /** Whether it has failed, and its files stay. */
    boolean hasLeftFiles() {
        return filesLeft;
    }

    boolean isLastOf(Marks marks) {
        return marks.last() != null && marks.last().attempt().equals(attempt);
    }

    private AppendFiles newAppend() {
        return new BaseTable(operations, table.name(), this::tell)
                .newAppend()
                .deleteWith(unused::add)
                .scanManifestsWith(TableMaintenance.onThisThread())
                .writeManifestsWith(TableMaintenance.onThisThread(), 1);
    }

    private Marks commit(AppendFiles append, Mark mark) throws IOException {
        operations.set(mark.asProperty(before.writer()));
        try {
            failures.bySettingsWithPartitions(() -> {
                append.commit();
                return mark;
            });
        } catch (CountedOperations.MarkMoved e) {
            Marks found = Marks.of(before.writer(), operations.current().properties());
            if (found.hasRowsOf(batch) || isLastOf(found)) {
                return found;
            }
            batch.requireCurrent();
            throw new DestinationException("Another commit of this delivery to " + tenure.name() + " came first");
        }
        upkeep.tryTo("delete unused manifests of", () -> unused.forEach(table.io()::deleteFile));
        return before.with(mark);
    }

    /** Keeps a failure that repeats from piling up files. */
    private Marks orDiscard(BucketFileIO.Work<Marks> work) throws IOException {
        try {
            return work.run();
        } catch (IOException | RuntimeException | Error e) {
            filesLeft = !discard(e);
            throw e;
        }
    }

    /** Returns false if the files stay, for the attempt that wins to delete. */
    private boolean discard(Throwable cause) {
        try {
            boolean lost = switch (operations.outcome()) {
                case UNSENT -> true;
                // A gateway may have reported a refusal for a commit that the catalog took.
                case REFUSED ->
                    Marks.of(before.writer(), operations.refresh().properties()).equals(before);
                case SENT -> false;
            };
            if (lost) {
                upkeep.deleteFilesOf(attempt);
            }
            return lost;
        } catch (IOException | RuntimeException e) {
            cause.addSuppressed(e);
            return false;
        }
    }

    private void tell(MetricsReport report) {
        if (report instanceof CommitReport commit) {
            CommitMetricsResult added = commit.commitMetrics();
            batch.committed(new DeliveryTable.Commit(
                    commit.snapshotId(), valueOf(added.addedRecords()), valueOf(added.addedFilesSizeInBytes())));
        }
    }

    private static long valueOf(@Nullable CounterResult counter) {
        return counter == null ? 0 : counter.value();
    }
}
