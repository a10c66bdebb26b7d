package dev.millrace.firehose.destinations;

import dev.millrace.delivery.spi.SinkTask;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.BufferSelector;
import java.util.List;

/** Where one version of one Firehose stream delivers. It is used by one thread at a time, and may block. */
public interface Destination {
    /** Throws AWS's error, or an IllegalArgumentException, if the settings name something that is missing. */
    default void verify() {}

    /** Chooses the buffer of the spool for each processed record. */
    default BufferSelector router() {
        return BufferSelector.BY_SHARD;
    }

    /** Returns what, besides the bucket's settings, must stay the same over all attempts at a batch. */
    default Settings pin() {
        return Settings.parse("{}");
    }

    /** Divides {@link PinnedBatch#parts} among sinks. It is called for each attempt, and must not contact the destination. */
    List<SinkTask> tasksOf(PinnedBatch batch);
}
