package dev.millrace.iceberg.tables;

import dev.millrace.base.metrics.Amount;
import java.io.Closeable;
import org.jspecify.annotations.Nullable;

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
    private final Lake lake;
    private final UUID writer;
    private final TableOwnership ownership;
    private final WriteOptions options;
    private final TableFailures failures;
    private final Leftovers leftovers;

    /** What a snapshot has added. */
    public record Commit(long snapshot, long rows, long bytes) {}

    DeliveryTable(Lake lake, TableOwnership ownership, UUID writer, WriteOptions options, Leftovers leftovers) {
        this.leftovers = leftovers;
        this.lake = lake;
        this.writer = writer;
        this.ownership = ownership;
        this.options = options;
        this.failures = new TableFailures(lake, ownership.name());
    }

    /**
     * Returns a table that someone else has made. For one that the writer makes, see {@link OwnTable}.
     *
     * @param loggedName stands for the table in the audit log, or is null if its own name may be logged
     */
    public static DeliveryTable ofAnother(
            Lake lake, TableName name, @Nullable String loggedName, UUID writer, WriteOptions options, Leftovers leftovers) {
        return new DeliveryTable(lake, new GivenTable(name, loggedName, lake.external() == null), writer, options, leftovers);
    }

    /** Loads the table, reads its marks, and begins an attempt at the batch. The caller must close the attempt. */
    public TableAppend begin(TableBatchId batch) throws IOException {
        TableAppend attempt = open(batch);
        return closingOnFailure(attempt, attempt::start);
    }

    /**
     * Makes sure that no earlier attempt at the batch can still commit, and deletes their files. The batch may still be
     * appended afterwards.
     *
     * @return what an earlier attempt refused if it has committed the batch, and otherwise null
     */
    public @Nullable Map<String, Amount> abandon(TableBatchId batch) throws IOException {
        try (TableAppend attempt = open(batch)) {
            return attempt.abandon().earlierCommit();
        }
    }

    private TableAppend open(TableBatchId batch) throws IOException {
        lake.require(ownership.permissionToAppend());
        CatalogSession session = failures.openSession(options);
        return closingOnFailure(session, () -> {
            BaseTable table = load(session);
            Marks marks = Marks.of(writer, table.properties());
            ownership.requireMarks(marks);
            return new TableAppend(session, table, ownership, failures, leftovers, marks, batch);
        });
    }

    private <T> T closingOnFailure(Closeable resource, BucketFileIO.Work<T> work) throws IOException {
        try {
            return failures.classifying(work);
        } catch (IOException | RuntimeException | Error e) {
            try (resource) {
                throw e;
            }
        }
    }

    private BaseTable load(CatalogSession session) throws IOException {
        TableIdentifier identifier = CatalogSession.identifierOf(ownership.name());
        // Iceberg gives a metadata table for a name such as "events.snapshots".
        if (failures.inCatalog(() -> session.catalog().loadTable(identifier)) instanceof BaseTable table) {
            return table;
        }
        throw new DestinationException(ownership.name() + " is no table that can take rows");
    }
}
