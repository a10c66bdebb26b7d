package dev.millrace.iceberg.tables;

import dev.millrace.base.DestinationException;
import dev.millrace.objects.WriteOptions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.catalog.TableIdentifier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A table that a writer appends batches to, each exactly once. It belongs to one thread. Its methods throw a {@link
 * DestinationException} if the catalog, the table or its bucket is at fault.
 */
public final class DeliveryTable {
    private static final Logger LOG = LoggerFactory.getLogger(DeliveryTable.class);

    private final Lake lake;
    private final TableName name;
    private final UUID writer;
    private final TableOwnership tenure;
    private final WriteOptions options;
    private final TableFailures failures;
    private final Leftovers leftovers;

    /** A batch of JSON records. */
    public interface Records {
        /** Is the same at each attempt, and no other batch's. */
        UUID id();

        long number();

        /** Returns how the log names its delivery. */
        String label();

        /** Whether it was begun when batches were marked by number, and so may be committed under that. */
        boolean isKnownByNumber();

        /** Whether an earlier attempt at it may have begun. */
        boolean isReplay();

        /** Gives each record to the table. Returns those that it refused, by their reason, once they are safe elsewhere. */
        Map<String, Refused> feed(Intake intake) throws IOException;

        /** Tells that an earlier attempt has committed it, and what that one's {@link #feed} returned. */
        void foundCommitted(Map<String, Refused> refused) throws IOException;

        /** Tells that the attempt holds no more rows in memory. */
        void filesAreWhole();

        /** Tells that this attempt has made a snapshot. */
        void committed(Commit commit);

        /** Throws if the work should be given up. */
        void checkWanted();

        /** Throws unless the delivery, on any node, is still at this batch. */
        void requireCurrent();
    }

    /** What a snapshot has added. */
    public record Commit(long snapshot, long rows, long bytes) {}

    /** Records that did not fit, and the bytes of their data. This is part of a stored format. */
    public record Refused(long records, long bytes) {}

    public interface Intake {
        /** Throws {@link BadRecordException} if the record does not fit. The buffer must be backed by an array. */
        void add(ByteBuffer json) throws IOException;
    }

    DeliveryTable(Lake lake, TableOwnership tenure, UUID writer, WriteOptions options, Leftovers leftovers) {
        this.leftovers = leftovers;
        this.lake = lake;
        this.name = tenure.name();
        this.writer = writer;
        this.tenure = tenure;
        this.options = options;
        this.failures = new TableFailures(lake, name);
    }

    /** Returns a table that someone else has made. For one that the writer makes, see {@link OwnTable}. */
    public static DeliveryTable ofAnother(
            Lake lake, TableName name, UUID writer, WriteOptions options, Leftovers leftovers) {
        return new DeliveryTable(lake, new GivenTable(name, lake.external() == null), writer, options, leftovers);
    }

    /** Returns once the batch is in the table, whether by this attempt or by an earlier one. */
    public void append(Records batch) throws IOException {
        settle(batch, TableCommit::append);
    }

    /**
     * Makes sure that no earlier attempt at the batch can still commit, and deletes their files. The batch may be appended
     * afterwards all the same.
     *
     * @return whether one of them has committed
     */
    public boolean abandon(Records batch) throws IOException {
        return settle(batch, TableCommit::abandon);
    }

    private interface Action {
        /** Returns the table's marks afterwards. */
        Marks run(TableCommit commit) throws IOException;
    }

    private boolean settle(Records batch, Action action) throws IOException {
        lake.require(tenure.permissionToAppend());
        return failures.inSession(options, session -> {
            BaseTable table = load(session);
            TableMaintenance upkeep = new TableMaintenance(table, lake.buckets());
            Marks before = Marks.of(writer, table.properties());
            tenure.requireMarks(before);
            TableCommit commit = new TableCommit(table, tenure, failures, before, batch);
            Marks after = before.hasRowsOf(batch) ? before : run(action, commit, before, batch);
            if (!commit.isLastOf(after) && after.hasRowsOf(batch)) {
                batch.foundCommitted(after.of(batch).map(Mark::refused).orElse(Map.of()));
            }
            boolean moved = !after.equals(before);
            Set<UUID> earlier = moved ? leftovers.take(name) : Set.of();
            if (batch.isReplay() || !earlier.isEmpty() || (moved && !commit.isLastOf(after))) {
                upkeep.tryTo(
                        "delete what failed attempts left in",
                        () -> upkeep.deleteRivals(
                                file -> after.isRival(file, batch, earlier) || before.isRival(file, earlier)));
            }
            if (tenure.expiresSnapshots()) {
                upkeep.tryTo("expire the snapshots of", () -> upkeep.expireSnapshots(tenure.wroteDefaultAge(after)));
            }
            return after.hasRowsOf(batch);
        });
    }

    private Marks run(Action action, TableCommit commit, Marks before, Records batch) throws IOException {
        if (before.isAheadOf(batch)) {
            // A runner that has lost the delivery finds the table ahead too.
            batch.requireCurrent();
            LOG.warn(
                    "{} The table {} is ahead of the checkpoint, as it is after a restore. Records that the backup still held may arrive twice",
                    batch.label(),
                    name);
        }
        try {
            return action.run(commit);
        } finally {
            if (commit.hasLeftFiles()) {
                leftovers.add(name, batch.id());
            }
        }
    }

    private BaseTable load(CatalogSession session) throws IOException {
        TableIdentifier identifier = CatalogSession.identifierOf(name);
        // Iceberg gives a metadata table for a name such as "events.snapshots".
        if (failures.inCatalog(() -> session.catalog().loadTable(identifier)) instanceof BaseTable table) {
            return table;
        }
        throw new DestinationException(name + " is no table that can take rows");
    }
}
