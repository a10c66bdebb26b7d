package dev.millrace.firehose.model;

import dev.millrace.delivery.checkpoint.Buffering;
import dev.millrace.streams.catalog.TransitionTime;
import dev.millrace.streams.limits.Limits;
import java.time.Duration;

/**
 * What the operator has decided about Firehose.
 *
 * @param longestWait caps every buffering wait
 * @param activePartitions how many one stream may have
 * @param strictLogSources whether a stream that decompresses refuses direct puts, as AWS does all but CloudWatch's
 */
public record FirehoseSettings(
        Limits limits,
        TransitionTime transitionTime,
        Duration longestWait,
        int activePartitions,
        boolean strictLogSources) {
    public static final int DEFAULT_ACTIVE_PARTITIONS = 500;

    /** They are listed in the stream's checkpoint, so this holds even where quotas do not. */
    public static final int MAX_ACTIVE_PARTITIONS = 5000;

    public Buffering.PerShard buffering(DestinationSettings.BufferingHints hints) {
        return buffering(hints.bytes(), hints.interval());
    }

    public Buffering.PerShard buffering(long bytes, Duration wait) {
        return new Buffering.PerShard(bytes, Math.min(wait.toMillis(), longestWait.toMillis()));
    }
}
