package dev.millrace.triggers.api;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Scope;
import dev.millrace.delivery.scheduling.Dispatcher;
import dev.millrace.streams.catalog.TransitionTime;
import dev.millrace.triggers.model.ExecutionRoles;
import dev.millrace.triggers.model.LambdaErrors;
import dev.millrace.triggers.model.Trigger;
import dev.millrace.triggers.model.TriggerArn;
import dev.millrace.triggers.model.TriggerSettings;
import dev.millrace.triggers.model.Triggers;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.UUID;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.lambda.model.CreateEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.DeleteEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.UpdateEventSourceMappingRequest;

/** The create, update and delete operations. Each stores a transitional phase, which the mapping's job later settles. */
public record Mappings(
        Triggers triggers,
        SettingsParser parser,
        StartingPositions starts,
        ExecutionRoles roles,
        Dispatcher dispatcher,
        InstantSource clock,
        TransitionTime transitionTime) {
    public SdkPojo create(Caller caller, Resource all, CreateEventSourceMappingRequest request) {
        Scope scope = all.arn().scope();
        Trigger trigger = new Trigger(
                new TriggerArn(scope, UUID.randomUUID()),
                starts.inputOf(scope, request),
                parser.apply(TriggerSettings.defaults(request.functionName()), scope, request),
                status(Trigger.Phase.CREATING, requireNonNullElse(request.enabled(), true)),
                Trigger.NO_RESULT,
                Tags.add(request.tags()).applyTo(Map.of()));
        roles.verify(caller, trigger);
        triggers.create(trigger, transaction -> starts.createCheckpoint(trigger, transaction));
        return wakeAndDescribe(trigger);
    }

    public SdkPojo update(Caller caller, TriggerArn arn, UpdateEventSourceMappingRequest request) {
        return wakeAndDescribe(triggers.update(arn, (trigger, transaction) -> {
            Trigger.Status before = trigger.status();
            if (before.phase() == Trigger.Phase.DELETING || isInTransition(before)) {
                throw LambdaErrors.inUse("update");
            }
            boolean enabled = requireNonNullElse(request.enabled(), before.enabled());
            Trigger changed = trigger.with(parser.apply(trigger.settings(), arn.scope(), request));
            roles.verify(caller, changed);
            return changed.with(
                    status(enabled == before.enabled() ? Trigger.Phase.UPDATING : Trigger.Phase.SWITCHING, enabled));
        }));
    }

    public SdkPojo delete(TriggerArn arn, DeleteEventSourceMappingRequest request) {
        return wakeAndDescribe(triggers.update(arn, (trigger, transaction) -> {
            if (isInTransition(trigger.status())) {
                throw LambdaErrors.inUse("delete");
            }
            return trigger.with(status(Trigger.Phase.DELETING, false));
        }));
    }

    /** Only the configured transition time blocks a call. It is zero by default, so calls may follow each other at once. */
    private boolean isInTransition(Trigger.Status status) {
        return transitionTime.isPending(status.dueMillis(), clock.millis());
    }

    private Trigger.Status status(Trigger.Phase phase, boolean enabled) {
        long now = clock.millis();
        return new Trigger.Status(phase, enabled, now, transitionTime.dueFrom(now));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The job would find the change by itself, only later.
    private SdkPojo wakeAndDescribe(Trigger changed) {
        dispatcher.runDue(changed.arn().toString(), Duration.ZERO);
        return Descriptions.of(changed);
    }
}
