package dev.millrace.streams.catalog;

import dev.millrace.streams.sharding.Reshard;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/**
 * A stream's status and, unless it is ACTIVE, what is to happen and when. This is a stored format.
 *
 * @param reshard is carried out as the stream leaves UPDATING
 */
public record Transition(
        StreamStatus status, long dueMillis, @Nullable Reshard reshard) {
    static final Transition NONE = new Transition(StreamStatus.ACTIVE, 0, null);
}
