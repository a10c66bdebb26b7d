package dev.millrace.firehose.destinations;

import dev.millrace.base.DestinationException;
import dev.millrace.outbound.endpoints.Endpoints;
import java.util.function.Supplier;

/** Finds a destination in {@link Endpoints} at the time of a delivery. */
public final class AddressLookup {
    private AddressLookup() {}

    /** An address that was allowed when it was set may be refused later. That is an outage of the destination. */
    public static <T> T run(Supplier<T> lookup) throws DestinationException {
        try {
            return lookup.get();
        } catch (IllegalArgumentException e) {
            throw new DestinationException(String.valueOf(e.getMessage()), e);
        }
    }
}
