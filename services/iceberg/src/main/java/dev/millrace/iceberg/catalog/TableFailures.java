package dev.millrace.iceberg.catalog;

import com.fasterxml.jackson.core.JacksonException;
import dev.millrace.base.DestinationException;
import dev.millrace.iceberg.io.BucketFileIO;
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
 * Separates the failures of a catalog and its table from our own, by the call that throws them. Iceberg's interfaces allow no
 * checked exceptions, so a {@link DestinationException} travels as a cause until {@link #classifying} throws it.
 */
public record TableFailures(Catalogs catalogs, TableName name) {
    /** Throws a {@link DestinationException} if the catalog, the table or a bucket is at fault. Other failures pass through. */
    public <T> T classifying(BucketFileIO.Work<T> work) throws IOException {
        try {
            return work.run();
        } catch (IOException | RuntimeException e) {
            throwIfOfDestination(e);
            throw e;
        }
    }

    public void throwIfOfDestination(Exception failure) throws DestinationException {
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

    /** Runs a call to the catalog. A commit conflict passes through unchanged, so that Iceberg retries it. */
    public <T> T inCatalog(Supplier<T> call) {
        try {
            return call.get();
        } catch (NoSuchTableException | NoSuchNamespaceException e) {
            throw unchecked(new TableAbsentException(name, e));
        } catch (RuntimeException e) {
            if (ofDestination(e) != null || (catalogs.external() == null && !isAboutTheTable(e))) {
                throw e;
            }
            throw unchecked(new DestinationException("A call to the catalog for " + name + " failed", e));
        }
    }

    /** Runs work in which Iceberg may reject the table's location, columns or properties. The work must see no record. */
    public <T> T inTable(BucketFileIO.Work<T> work) throws IOException {
        return unlessRejected(work, rejection -> ": " + rejection.getMessage());
    }

    /** Like {@link #inTable}, but keeps Iceberg's message out of the log, because it may quote partition values. */
    public <T> T inTableRedacted(BucketFileIO.Work<T> work) throws IOException {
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

    /** The embedded catalog is our own code, so its failures are ours unless they describe the table. */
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
