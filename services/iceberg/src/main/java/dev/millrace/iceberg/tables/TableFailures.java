package dev.millrace.iceberg.tables;

import com.fasterxml.jackson.core.JacksonException;
import dev.millrace.base.DestinationException;
import dev.millrace.objects.WriteOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ValidationException;
import org.jspecify.annotations.Nullable;

/**
 * Tells the failures of a catalog and its table from our own, by the call in which they arise. Iceberg's interfaces take no
 * checked exceptions, so a {@link DestinationException} travels as a cause until {@link #classifying} throws it.
 */
record TableFailures(Lake lake, TableName name) {
    interface SessionWork<T> {
        T run(CatalogSession session) throws IOException;
    }

    <T> T inSession(WriteOptions options, SessionWork<T> work) throws IOException {
        return classifying(() -> {
            try (CatalogSession session = openSession(options)) {
                return work.run(session);
            }
        });
    }

    CatalogSession openSession(WriteOptions options) throws IOException {
        return classifying(() -> inCatalog(() -> new CatalogSession(lake, name.warehouse(), options)));
    }

    /** Throws a {@link DestinationException} if the catalog, the table or a bucket is at fault, and else the failure itself. */
    <T> T classifying(BucketFileIO.Work<T> work) throws IOException {
        try {
            return work.run();
        } catch (IOException | RuntimeException e) {
            throwIfOfDestination(e);
            throw e;
        }
    }

    void throwIfOfDestination(Exception failure) throws DestinationException {
        DestinationException theirs = ofDestination(failure);
        if (theirs != null) {
            throw theirs;
        }
    }

    private @Nullable DestinationException ofDestination(Throwable failure) {
        return failure instanceof CommitFailedException
                ? new DestinationException("Other commits to " + name + " keep coming first", failure)
                : DestinationException.behind(failure).orElse(null);
    }

    /** Runs a call to the catalog. A conflict stays as it is, for Iceberg to retry. */
    <T> T inCatalog(Supplier<T> call) {
        try {
            return call.get();
        } catch (NoSuchTableException | NoSuchNamespaceException e) {
            throw unchecked(new TableAbsentException(name, e));
        } catch (RuntimeException e) {
            if (ofDestination(e) != null || (lake.external() == null && !isAboutTheTable(e))) {
                throw e;
            }
            throw unchecked(new DestinationException("A call to the catalog for " + name + " failed", e));
        }
    }

    /** Runs work that sees no record, and in which Iceberg rejects a table's location, columns or properties. */
    <T> T bySettings(BucketFileIO.Work<T> work) throws IOException {
        return unlessRejected(work, rejection -> ": " + rejection.getMessage());
    }

    /** As {@link #bySettings}, for work that sees values of partitions. What Iceberg says of it stays out of the log. */
    <T> T bySettingsWithPartitions(BucketFileIO.Work<T> work) throws IOException {
        return unlessRejected(work, rejection -> "");
    }

    private <T> T unlessRejected(BucketFileIO.Work<T> work, Function<RuntimeException, String> logged)
            throws IOException {
        try {
            return work.run();
        } catch (IllegalArgumentException | UnsupportedOperationException | ValidationException e) {
            throw new DestinationException("Cannot write to the table " + name + " as it is" + logged.apply(e), e);
        }
    }

    /** The embedded catalog is our own code on our own store, so only what it reports of the table is not our failure. */
    private static boolean isAboutTheTable(RuntimeException failure) {
        return failure instanceof AlreadyExistsException
                || failure instanceof NotFoundException
                || failure instanceof ValidationException
                || failure instanceof IllegalArgumentException
                || failure.getCause() instanceof JacksonException;
    }

    private static UncheckedIOException unchecked(DestinationException failure) {
        return new UncheckedIOException(failure.getMessage(), failure);
    }
}
