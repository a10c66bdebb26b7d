package dev.millrace.firehose;

import dev.millrace.access.keys.KeyException;
import dev.millrace.firehose.ingest.Puts;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.store.CallFailures;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.streams.faults.Faults;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Resource;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns any failure, and any injected fault, into the error that Firehose would give. */
final class FirehoseFailures implements Function<Throwable, AwsException>, Faults.FaultTarget {
    private final CallFailures internal = new CallFailures(
            FirehoseFailures.class, FirehoseErrors.internalFailure().getMessage());
    private final DeliveryStreams streams;

    FirehoseFailures(DeliveryStreams streams) {
        this.streams = streams;
    }

    @Override
    public AwsException apply(Throwable failure) {
        if (failure instanceof AwsException error) {
            return error;
        }
        // A stream stops being ACTIVE before its log is deleted. If it is still ACTIVE, the log was lost.
        if (failure instanceof NoSuchLogException absent
                && streams.all().stream()
                        .noneMatch(stream -> stream.log().equals(absent.log()) && stream.servesData())) {
            return FirehoseErrors.notFound("The stream was deleted during the call.");
        }
        if (failure instanceof KeyException unusable) {
            return FirehoseErrors.of(unusable);
        }

        if (failure instanceof RejectedExecutionException) {
            return FirehoseErrors.slowDown();
        }
        return FirehoseErrors.internalFailure(internal.report(failure));
    }

    @Override
    public String service() {
        return Puts.SERVICE;
    }

    @Override
    public @Nullable String streamOf(Resource resource) {
        return resource instanceof FirehoseArn stream ? stream.name() : null;
    }

    @Override
    public AwsException throttled(String operation, Resource resource) {
        return Puts.OPERATIONS.contains(operation) ? FirehoseErrors.slowDown() : FirehoseErrors.callRateExceeded();
    }

    @Override
    public AwsException failed() {
        return FirehoseErrors.internalFailure();
    }
}
