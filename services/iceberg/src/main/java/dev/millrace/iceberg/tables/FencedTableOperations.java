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

/** Makes every try of a commit, including Iceberg's own retries, a compare-and-set on the writer's marker. */
final class FencedTableOperations implements TableOperations {
    private final TableOperations delegate;
    private final TableFailures failures;
    private final CommitMarkers expected;
    private final AttemptId attempt;
    private final Runnable requireCurrent;
    private final Map<String, String> properties = new HashMap<>();
    private CommitState commitState = CommitState.UNSENT;

    /** What is known of the last try. */
    enum CommitState {
        UNSENT,
        REFUSED,
        /** It has landed, or still may. */
        SENT
    }

    /** The writer has made another commit since the attempt began. Iceberg does not retry after this. */
    static final class MarkerChanged extends RuntimeException {}

    FencedTableOperations(
            TableOperations delegate,
            TableFailures failures,
            CommitMarkers expected,
            AttemptId attempt,
            Runnable requireCurrent) {
        this.delegate = delegate;
        this.failures = failures;
        this.expected = expected;
        this.attempt = attempt;
        this.requireCurrent = requireCurrent;
    }

    /** Adds table properties to the commit. The new marker must be among them. */
    void set(Map<String, String> more) {
        properties.putAll(more);
    }

    CommitState commitState() {
        return commitState;
    }

    @Override
    public void commit(TableMetadata base, TableMetadata metadata) {
        // The catalog accepts the commit only while base is current, so these checks still hold then.
        if (!BucketFileIO.unchecked(() -> CommitMarkers.of(expected.writer(), base.properties()))
                .equals(expected)) {
            throw new MarkerChanged();
        }
        requireCurrent.run();
        TableMetadata marked =
                TableMetadata.buildFrom(metadata).setProperties(properties).build();
        commitState = CommitState.SENT;
        failures.inCatalog(() -> {
            try {
                delegate.commit(base, marked);
                return marked;
            } catch (CommitFailedException
                    | BadRequestException
                    | NotAuthorizedException
                    | ForbiddenException
                    | NoSuchTableException e) {
                commitState = CommitState.REFUSED;
                throw e;
            }
        });
    }

    @Override
    public String metadataFileLocation(String fileName) {
        return delegate.metadataFileLocation(attempt.fileName(fileName));
    }

    @Override
    public TableMetadata current() {
        return failures.inCatalog(delegate::current);
    }

    @Override
    public TableMetadata refresh() {
        return failures.inCatalog(delegate::refresh);
    }

    @Override
    public FileIO io() {
        return delegate.io();
    }

    @Override
    public LocationProvider locationProvider() {
        return delegate.locationProvider();
    }
}
