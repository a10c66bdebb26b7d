package dev.millrace.streams;

import dev.millrace.streams.catalog.TransitionTime;
import dev.millrace.streams.limits.Limits;
import java.time.Duration;

/**
 * How faithful to AWS's limits and delays the service is.
 *
 * @param transitionTime how long streams and consumers stay CREATING, UPDATING or DELETING
 * @param scalingDelay how long after a shard of an on-demand stream turns hot it is split
 */
public record KinesisSettings(Limits limits, TransitionTime transitionTime, Duration scalingDelay) {}
