package dev.millrace.streams.lifecycle;

import dev.millrace.base.ThrottledLog;
import dev.millrace.store.Logs;
import dev.millrace.store.StoreException;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.StreamArn;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/**
 * Takes streams out of CREATING and DELETING.
 *
 * <p>A change that spans State and the logs is first recorded as a status, and then carried out here in steps that are
 * safe to repeat. So after a crash, or a failed step, the next run finishes it.
 */
public final class Transitions {
    private final Catalog catalog;
    private final Logs logs;
    private final ThrottledLog failures = new ThrottledLog(Transitions.class);

    public Transitions(Catalog catalog, Logs logs) {
        this.catalog = catalog;
        this.logs = logs;
    }

    public void advanceAll() {
        for (DataStream stream : catalog.all()) {
            if (stream.status() != StreamStatus.ACTIVE) {
                advance(stream.arn());
            }
        }
    }

    /** A failure of the storage leaves the stream as it is, for a later run. */
    public void advance(StreamArn arn) {
        try {
            catalog.updateIfPresent(arn, (stream, transaction) -> finish(stream));
        } catch (StoreException e) {
            failures.error(e.getMessage());
        }
    }

    private @Nullable DataStream finish(DataStream stream) {
        return switch (stream.status()) {
            case CREATING -> {
                logs.create(stream.log(), stream.shards().nextIndex());
                yield stream.withStatus(StreamStatus.ACTIVE);
            }
            case DELETING -> {
                logs.delete(stream.log());
                yield null;
            }
            default -> stream;
        };
    }
}
