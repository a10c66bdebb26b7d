package dev.millrace.triggers.running;

import dev.millrace.delivery.engine.Engine;
import dev.millrace.outbound.functions.Functions;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.limits.Limits;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.triggers.failures.FailureDestinations;
import dev.millrace.triggers.model.Roles;
import dev.millrace.triggers.model.Triggers;
import java.time.Duration;
import java.util.concurrent.Executor;

/**
 * What all triggers share.
 *
 *
 * @param longestWait caps each batching window
 * @param laneThreads may be blocked. It must take any number of tasks.
 * @param maxTurns how many of those threads one trigger may hold
 */
public record Context(
        Engine engine,
        Triggers triggers,
        Functions functions,
        FailureDestinations destinations,
        Throttles throttles,
        StreamActivities activities,
        Limits limits,
        Duration longestWait,
        Executor laneThreads,
        int maxTurns) {
    public Roles roles() {
        return new Roles(engine.access(), functions);
    }

    long now() {
        return engine.store().clock().millis();
    }
}
