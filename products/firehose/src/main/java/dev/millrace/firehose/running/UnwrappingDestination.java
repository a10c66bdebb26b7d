package dev.millrace.firehose.running;

import dev.millrace.firehose.destination.DeliveryAttempt;
import dev.millrace.firehose.destination.Destination;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.BufferSelector;
import java.io.IOException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A destination whose secrets are unwrapped when it is first contacted. A missing key then fails an attempt like any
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
    public void deliver(DeliveryAttempt shipment) throws IOException {
        opened().deliver(shipment);
    }

    @Override
    public void findFinished(DeliveryAttempt shipment) throws IOException {
        opened().findFinished(shipment);
    }

    @Override
    public void abandon(DeliveryAttempt shipment) throws IOException {
        opened().abandon(shipment);
    }

    private Destination opened() {
        if (opened == null) {
            opened = opener.get();
        }
        return opened;
    }
}
