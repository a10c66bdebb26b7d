package dev.millrace.firehose.destination;

import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.BufferSelector;
import java.io.IOException;

/** Where one version of one Firehose stream delivers. It is used by one thread at a time, and may block. */
public interface Destination {
    /** Throws AWS's error, or an IllegalArgumentException, if the settings name something that is missing. */
    default void verify() {}

    default BufferSelector router() {
        return BufferSelector.BY_SHARD;
    }

    /** Returns what, besides the bucket's settings, must stay the same over all attempts at a batch. */
    default Settings pin() {
        return Settings.parse("{}");
    }

    /**
     * Returns once each record is at the destination or in the error output. After any failure it is called again, with
     * the parts that are not finished.
     */
    void deliver(DeliveryAttempt shipment) throws IOException;

    /** Marks the parts that it can tell were delivered, since the batch is about to go by newer settings. */
    default void findFinished(DeliveryAttempt shipment) throws IOException {}

    /** Clears away what earlier attempts left unfinished, since the stream is being deleted. */
    default void abandon(DeliveryAttempt shipment) throws IOException {}
}
