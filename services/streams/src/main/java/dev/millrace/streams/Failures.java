package dev.millrace.streams;

import dev.millrace.access.keys.KeyException;
import dev.millrace.store.CallFailures;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.wire.AwsException;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;

/** Turns any failure into the error that AWS would give, and logs those that are not the caller's. */
final class Failures implements Function<Throwable, AwsException> {
    private final CallFailures ours =
            new CallFailures(Failures.class, KinesisErrors.internalFailure().getMessage());

    private final Catalog catalog;

    Failures(Catalog catalog) {
        this.catalog = catalog;
    }

    @Override
    public AwsException apply(Throwable failure) {
        if (failure instanceof AwsException error) {
            return error;
        }
        if (failure instanceof KeyException refused) {
            return refused.kind() == KeyException.Kind.UNAVAILABLE
                    ? AwsException.internalFailure(refused.getMessage())
                    : AwsException.client(refused.kind().type(), refused.getMessage());
        }
        // A stream stops serving before its log is deleted. If it still serves, the log was lost.
        if (failure instanceof NoSuchLogException absent
                && catalog.all().stream()
                        .noneMatch(stream -> stream.log().equals(absent.log()) && stream.servesData())) {
            return KinesisErrors.notFound("The stream was deleted during the call.");
        }

        if (failure instanceof RejectedExecutionException) {
            return AwsException.internalFailure("The server has too much work queued. Try again.");
        }
        return AwsException.internalFailure(ours.report(failure));
    }
}
