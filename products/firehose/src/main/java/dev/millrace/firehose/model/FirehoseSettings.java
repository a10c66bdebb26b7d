package dev.millrace.firehose.model;

import dev.millrace.delivery.checkpoint.Buffering;
import dev.millrace.streams.catalog.TransitionTime;
import dev.millrace.streams.limits.Limits;
import java.time.Duration;

/**
 * The operator's settings for Firehose.
 *
 * @param longestWait caps every buffering interval
 * @param activePartitions how many one stream may have
 * @param strictLogSources whether a stream that decompresses refuses direct puts. AWS accepts only those of CloudWatch
 *     Logs.
 */
public record FirehoseSettings(
        Limits limits,
        TransitionTime transitionTime,
        Duration longestWait,
        int activePartitions,
        boolean strictLogSources) {
    public static final int DEFAULT_ACTIVE_PARTITIONS = 500;

    /** Active partitions are listed in the stream's checkpoint, so this limit applies even when quotas are off. */
    public static final int MAX_ACTIVE_PARTITIONS = 5000;

    public Buffering.PerShard buffering(DestinationSettings.BufferingHints hints) {
        return buffering(hints.bytes(), hints.interval());
    }

    public Buffering.PerShard buffering(long bytes, Duration wait) {
        return new Buffering.PerShard(bytes, Math.min(wait.toMillis(), longestWait.toMillis()));
    }
}
