package dev.millrace.iceberg.tables;

import dev.millrace.iceberg.catalog.TableFailures;
import dev.millrace.iceberg.io.BucketFileIO;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/** Makes each try of one attempt's commit, Iceberg's own retries included, a compare-and-set on the writer's mark. */
final class FencedTableOperations implements TableOperations {
    private final TableOperations table;
    private final TableFailures failures;
    private final CommitMarkers expected;
    private final AttemptId attempt;
    private final Runnable requireCurrent;
    private final Map<String, String> properties = new HashMap<>();
    private Outcome outcome = Outcome.UNSENT;

    /** What is known of the last try. */
    enum Outcome {
        UNSENT,
        REFUSED,
        /** It has landed, or still may. */
        SENT
    }

    /** The writer has made another commit since the attempt began. Iceberg does not retry after this. */
    static final class MarkMoved extends RuntimeException {}

    FencedTableOperations(
            TableOperations table,
            TableFailures failures,
            CommitMarkers expected,
            AttemptId attempt,
            Runnable requireCurrent) {
        this.table = table;
        this.failures = failures;
        this.expected = expected;
        this.attempt = attempt;
        this.requireCurrent = requireCurrent;
    }

    /** Adds table properties to the commit. The new mark must be among them. */
    void set(Map<String, String> more) {
        properties.putAll(more);
    }

    Outcome outcome() {
        return outcome;
    }

    @Override
    public void commit(TableMetadata base, TableMetadata metadata) {
        // The catalog takes the commit only while base is current, so the checks still hold when it does.
        if (!BucketFileIO.unchecked(() -> CommitMarkers.of(expected.writer(), base.properties()))
                .equals(expected)) {
            throw new MarkMoved();
        }
        requireCurrent.run();
        TableMetadata marked =
                TableMetadata.buildFrom(metadata).setProperties(properties).build();
        outcome = Outcome.SENT;
        failures.inCatalog(() -> {
            try {
                table.commit(base, marked);
                return marked;
            } catch (CommitFailedException
                    | BadRequestException
                    | NotAuthorizedException
                    | ForbiddenException
                    | NoSuchTableException e) {
                outcome = Outcome.REFUSED;
                throw e;
            }
        });
    }

    @Override
    public String metadataFileLocation(String fileName) {
        return table.metadataFileLocation(attempt.fileName(fileName));
    }

    @Override
    public TableMetadata current() {
        return failures.inCatalog(table::current);
    }

    @Override
    public TableMetadata refresh() {
        return failures.inCatalog(table::refresh);
    }

    @Override
    public FileIO io() {
        return table.io();
    }

    @Override
    public LocationProvider locationProvider() {
        return table.locationProvider();
    }
}
