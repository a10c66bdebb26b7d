package dev.millrace.lake.tables;

import dev.millrace.lake.BadRecordException;
import dev.millrace.lake.buckets.WriteOptions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.metrics.CommitMetricsResult;
import org.apache.iceberg.metrics.CommitReport;
import org.apache.iceberg.metrics.CounterResult;
import org.apache.iceberg.metrics.MetricsReport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A table that a writer appends numbered batches to, each exactly once. It belongs to one thread. */
public final class DeliveryTable {
    private static final Logger LOG = LoggerFactory.getLogger(DeliveryTable.class);

    private final Lake lake;
    private final TableName name;
    private final UUID writer;
    private final Tenure tenure;
    private final WriteOptions options;

    /** A batch of JSON records. */
    public interface Records {
        long number();

        /** Whether an earlier attempt at it may have begun. */
        boolean isReplay();

        /** Gives each record to the table, and returns once those that it refused are safe elsewhere. */
        void feed(Intake intake) throws IOException;

        /** Tells that the attempt holds no more rows in memory. */
        void filesAreWhole();

        /** Tells that this attempt has made a snapshot. */
        void committed(Commit commit);

        /** Throws if the work should be given up. */
        void checkWanted();
    }

    /** What a snapshot has added. */
    public record Commit(long snapshot, long rows, long bytes) {}

    public interface Intake {
        /** Throws {@link BadRecordException} if the record does not fit. The buffer must be backed by an array. */
        void add(ByteBuffer json) throws IOException;
    }

    private interface Chore {
        void run() throws IOException;
    }

    DeliveryTable(Lake lake, Tenure tenure, UUID writer, WriteOptions options) {
        this.lake = lake;
        this.name = tenure.name();
        this.writer = writer;
        this.tenure = tenure;
        this.options = options;
    }

    /** Returns a table that someone else has made. For one that the writer makes, see {@link OwnTable}. */
    public static DeliveryTable ofAnother(Lake lake, TableName name, UUID writer, WriteOptions options) {
        return new DeliveryTable(lake, new GivenTable(name), writer, options);
    }

    /** Whether the table has a batch. It is false if the catalog cannot say. */
    public boolean isKnownToHave(long batch) {
        try (CatalogSession session = new CatalogSession(lake, name.warehouse(), options)) {
            return lastAttempt(session.catalog()
                                    .loadTable(CatalogSession.identifierOf(name))
                                    .properties())
                            .batch()
                    >= batch;
        } catch (IOException | RuntimeException e) {
            return false;
        }
    }

    /** Returns once the batch is in the table, whether by this attempt or by an earlier one. */
    public void append(Records batch) throws IOException {
        lake.require(tenure.permissionToAppend());
        try (CatalogSession session = new CatalogSession(lake, name.warehouse(), options)) {
            BaseTable table = (BaseTable) session.catalog().loadTable(CatalogSession.identifierOf(name));
            Upkeep upkeep = new Upkeep(table, lake.buckets());
            Attempt attempt = Attempt.next(writer, batch.number());
            if (lastAttempt(table.properties()).batch() < batch.number()) {
                write(table, attempt, batch, upkeep);
            }
            Attempt winner = lastAttempt(table.properties());
            if (winner.batch() == batch.number() && (batch.isReplay() || !winner.equals(attempt))) {
                tidy("delete what failed attempts left in", () -> upkeep.deleteRivalsOf(winner));
            }
            if (tenure.expiresSnapshots()) {
                tidy(
                        "expire the snapshots of",
                        () -> upkeep.expireSnapshots(lake.clock().millis()));
            }
        } catch (NoSuchTableException | NoSuchNamespaceException e) {
            throw tenure.absence();
        }
    }

    private void write(BaseTable table, Attempt attempt, Records batch, Upkeep upkeep) throws IOException {
        AppendFiles append = new BaseTable(
                        new CountedOperations(
                                table.operations(),
                                attempt,
                                properties -> BucketFileIO.unchecked(() -> lastAttempt(properties))),
                        table.name(),
                        report -> tell(report, batch))
                .newAppend();
        // After most failures Iceberg would delete its manifests, although a repeated request may have committed them.
        Queue<String> unused = new ConcurrentLinkedQueue<>();
        append.deleteWith(unused::add);
        append.scanManifestsWith(Upkeep.onThisThread()).writeManifestsWith(Upkeep.onThisThread(), 1);
        boolean sent = false;
        Layout layout = tenure.layoutOf(table);
        try (PartitionedWriter files =
                new PartitionedWriter(new DataFileSet(table, layout, attempt), layout, lake.scratch())) {
            batch.feed(json -> files.add(layout.read(json), json));
            boolean anyRow = !files.isEmpty();
            if (anyRow) {
                files.finishInto(append, batch::checkWanted);
            }
            batch.filesAreWhole();
            // Even without rows a replay commits, which shuts out an earlier attempt's commit that is under way.
            if (anyRow || batch.isReplay()) {
                sent = true;
                append.commit();
                tidy("delete unused manifests of", () -> unused.forEach(table.io()::deleteFile));
            }
        } catch (CountedOperations.AlreadyCommitted e) {
            LOG.debug("{} has batch {} already", name, batch.number());
        } catch (IOException | RuntimeException e) {
            if (!sent || e instanceof ForbiddenException) {
                discard(attempt, sent, table, upkeep, e);
            }
            throw e;
        }
    }

    private static void tell(MetricsReport report, Records batch) {
        if (report instanceof CommitReport commit) {
            CommitMetricsResult added = commit.commitMetrics();
            batch.committed(new Commit(
                    commit.snapshotId(), valueOf(added.addedRecords()), valueOf(added.addedFilesSizeInBytes())));
        }
    }

    private static long valueOf(@Nullable CounterResult counter) {
        return counter == null ? 0 : counter.value();
    }

    /** Keeps a failure that repeats from piling up files. */
    private void discard(Attempt attempt, boolean sent, BaseTable table, Upkeep upkeep, Exception cause) {
        try {
            table.refresh();
            if (!sent || lastAttempt(table.properties()).batch() < attempt.batch()) {
                upkeep.deleteFilesOf(attempt);
            }
        } catch (IOException | RuntimeException e) {
            // The attempt that wins will delete them.
            cause.addSuppressed(e);
        }
    }

    /** A catalog may keep expiry to itself, and credentials may not allow deleting. Neither must hold up the rows. */
    private void tidy(String action, Chore chore) {
        try {
            chore.run();
        } catch (IOException | RuntimeException e) {
            LOG.warn("Cannot {} {}: {}", action, name, e.toString());
        }
    }

    private Attempt lastAttempt(Map<String, String> properties) throws IOException {
        return Attempt.lastOf(writer, properties).isPresent()
                ? Attempt.lastOf(writer, properties).orElseThrow()
                : tenure.unrecordedAttemptOf(writer);
    }
}
