package dev.millrace.triggers.running;

import dev.millrace.access.Access;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.delivery.activity.DeliveryActivities;
import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.engine.DeliveryFactory;
import dev.millrace.delivery.scheduling.JobOwnership;
import dev.millrace.outbound.functions.Functions;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.catalog.Catalog;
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
        EncryptingStore store,
        Access access,
        Catalog catalog,
        Checkpoints checkpoints,
        DeliveryActivities deliveryActivities,
        JobOwnership ownership,
        DeliveryFactory deliveries,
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
        return new Roles(access, functions);
    }

    long now() {
        return store.clock().millis();
    }
}
