package dev.millrace.delivery.retention;

import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.kinesis.StreamLogSource;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.store.Logs;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.dependents.RetentionHolds;
import java.util.function.Consumer;

/**
 * Each stored checkpoint holds the stream's records after its position, whether it belongs to a channel, a Firehose stream or a
 * trigger. So a hold begins and ends in the same transaction as its delivery, and survives a restart.
 *
 * @param runDeliveries runs the stream's deliveries, and waits a few seconds for them
 */
public record CheckpointHolds(Checkpoints checkpoints, Logs logs, Consumer<StreamReference> runDeliveries)
        implements RetentionHolds {
    @Override
    public long heldFrom(DataStream stream, long horizonMillis) {
        return checkpoints.neededFrom(
                StreamReference.of(stream).key(), new StreamLogSource(logs, stream), horizonMillis);
    }

    @Override
    public boolean holdsAny(DataStream stream) {
        try {
            return checkpoints.anyNeeds(StreamReference.of(stream).key(), new StreamLogSource(logs, stream));
        } catch (NoSuchLogException alreadyDeleted) {
            return false;
        }
    }

    @Override
    public void requestRelease(DataStream stream) {
        runDeliveries.accept(StreamReference.of(stream));
    }
}
