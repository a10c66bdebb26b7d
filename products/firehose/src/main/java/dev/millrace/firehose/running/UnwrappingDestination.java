package dev.millrace.firehose.running;

import dev.millrace.delivery.spi.SinkTask;
import dev.millrace.firehose.destinations.Destination;
import dev.millrace.firehose.destinations.PinnedBatch;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.BufferSelector;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A destination whose secrets are unwrapped at its first batch. A missing key then fails an attempt like any
 * outage: the records wait, and a deletion ends in its usual time.
 */
final class UnwrappingDestination implements Destination {
    private final Destination withoutSecrets;
    private final Supplier<Destination> opener;
    private @Nullable Destination opened;

    UnwrappingDestination(Destination withoutSecrets, Supplier<Destination> opener) {
        this.withoutSecrets = withoutSecrets;
        this.opener = opener;
    }

    @Override
    public BufferSelector router() {
        return withoutSecrets.router();
    }

    @Override
    public Settings pin() {
        return withoutSecrets.pin();
    }

    @Override
    public List<SinkTask> tasksOf(PinnedBatch batch) {
        if (opened == null) {
            opened = opener.get();
        }
        return opened.tasksOf(batch);
    }
}
