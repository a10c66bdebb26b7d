package dev.millrace.streams;

import dev.millrace.base.ThrottledLog;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.StoreException;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.wire.AwsException;
import java.util.function.UnaryOperator;

/** Turns the failures of the store into AWS's errors. */
final class StoreErrors implements UnaryOperator<Throwable> {
    private final ThrottledLog log = new ThrottledLog(StoreErrors.class);

    @Override
    public Throwable apply(Throwable failure) {
        if (failure instanceof NoSuchLogException) {
            return KinesisErrors.notFound("The stream was deleted during the call.");
        }
        if (failure instanceof StoreException) {
            log.error(failure.getMessage());
            return AwsException.internalFailure(String.valueOf(failure.getMessage()));
        }
        return failure;
    }
}
