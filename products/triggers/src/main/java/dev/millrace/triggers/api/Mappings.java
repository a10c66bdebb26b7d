package dev.millrace.triggers.api;

import static java.util.Objects.requireNonNullElse;
import static software.amazon.awssdk.services.lambda.model.FunctionResponseType.REPORT_BATCH_ITEM_FAILURES;

import dev.millrace.base.Scope;
import dev.millrace.delivery.scheduling.Dispatcher;
import dev.millrace.streams.catalog.TransitionTime;
import dev.millrace.streams.naming.Page;
import dev.millrace.triggers.model.ExecutionRoles;
import dev.millrace.triggers.model.LambdaErrors;
import dev.millrace.triggers.model.Trigger;
import dev.millrace.triggers.model.TriggerArn;
import dev.millrace.triggers.model.TriggerSettings;
import dev.millrace.triggers.model.Triggers;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import dev.millrace.wire.TagChange;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.Service;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.lambda.model.CreateEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.DeleteEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.EventSourceMappingConfiguration;
import software.amazon.awssdk.services.lambda.model.Filter;
import software.amazon.awssdk.services.lambda.model.FilterCriteria;
import software.amazon.awssdk.services.lambda.model.GetEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.ListEventSourceMappingsRequest;
import software.amazon.awssdk.services.lambda.model.ListEventSourceMappingsResponse;
import software.amazon.awssdk.services.lambda.model.ListTagsRequest;
import software.amazon.awssdk.services.lambda.model.ListTagsResponse;
import software.amazon.awssdk.services.lambda.model.TagResourceRequest;
import software.amazon.awssdk.services.lambda.model.TagResourceResponse;
import software.amazon.awssdk.services.lambda.model.UntagResourceRequest;
import software.amazon.awssdk.services.lambda.model.UntagResourceResponse;
import software.amazon.awssdk.services.lambda.model.UpdateEventSourceMappingRequest;

/** Lambda's operations. A create, update or delete stores a transitional phase, which the mapping's job later settles. */
public record Mappings(
        Triggers triggers,
        SettingsParser parser,
        StartingPositions starts,
        ExecutionRoles roles,
        Dispatcher dispatcher,
        InstantSource clock,
        TransitionTime transitionTime) {
    private static final int MAX_PAGE = 100;

    public void route(Service api) {
        api.queryBy("CreateEventSourceMapping", CreateEventSourceMappingRequest::builder, TriggerArn::all, this::create)
                .needs(Operation.Needs.andToTag("lambda:TagResource"));
        api.queryBy("UpdateEventSourceMapping", UpdateEventSourceMappingRequest::builder, TriggerArn::of, this::update);
        api.query("DeleteEventSourceMapping", DeleteEventSourceMappingRequest::builder, TriggerArn::of, this::delete);
        api.query("GetEventSourceMapping", GetEventSourceMappingRequest::builder, TriggerArn::of, this::get);
        api.query("ListEventSourceMappings", ListEventSourceMappingsRequest::builder, TriggerArn::all, this::list);
        api.query("ListTags", ListTagsRequest::builder, TriggerArn::tagged, this::listTags);
        api.query("TagResource", TagResourceRequest::builder, TriggerArn::tagged, this::tag);
        api.query("UntagResource", UntagResourceRequest::builder, TriggerArn::tagged, this::untag);
    }

    private SdkPojo create(Caller caller, Resource all, CreateEventSourceMappingRequest request) {
        Scope scope = all.arn().scope();
        Trigger trigger = new Trigger(
                new TriggerArn(scope, UUID.randomUUID()),
                starts.inputOf(scope, request),
                parser.apply(TriggerSettings.defaults(request.functionName()), scope, request),
                status(Trigger.Phase.CREATING, requireNonNullElse(request.enabled(), true)),
                Trigger.NO_RESULT,
                addTags(request.tags()).applyTo(Map.of()));
        roles.verify(caller, trigger);
        triggers.create(trigger, transaction -> starts.createCheckpoint(trigger, transaction));
        return wakeAndDescribe(trigger);
    }

    private SdkPojo update(Caller caller, TriggerArn arn, UpdateEventSourceMappingRequest request) {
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

    private SdkPojo delete(TriggerArn arn, DeleteEventSourceMappingRequest request) {
        return wakeAndDescribe(triggers.update(arn, (trigger, transaction) -> {
            if (isInTransition(trigger.status())) {
                throw LambdaErrors.inUse("delete");
            }
            return trigger.with(status(Trigger.Phase.DELETING, false));
        }));
    }

    private SdkPojo get(TriggerArn arn, GetEventSourceMappingRequest request) {
        return describe(triggers.require(arn));
    }

    private SdkPojo list(Resource all, ListEventSourceMappingsRequest request) {
        Scope scope = all.arn().scope();
        String source = request.eventSourceArn();
        String function = request.functionName() == null
                ? null
                : SettingsParser.functionOf(scope, request.functionName()).text();
        String after = requireNonNullElse(request.marker(), "");
        Page<Trigger> page = Page.of(
                triggers.list(scope)
                        .filter(trigger -> trigger.arn().id().toString().compareTo(after) > 0)
                        .filter(trigger ->
                                source == null || source.equals(trigger.input().name()))
                        .filter(trigger -> function == null
                                || function.equals(trigger.settings().function())),
                Page.size(request.maxItems(), MAX_PAGE));
        return ListEventSourceMappingsResponse.builder()
                .eventSourceMappings(page.map(Mappings::describe))
                .nextMarker(page.hasMore() ? page.last().arn().id().toString() : null)
                .build();
    }

    private SdkPojo listTags(TriggerArn arn, ListTagsRequest request) {
        return ListTagsResponse.builder().tags(triggers.require(arn).tags()).build();
    }

    private SdkPojo tag(TriggerArn arn, TagResourceRequest request) {
        changeTags(arn, addTags(request.tags()));
        return TagResourceResponse.builder().build();
    }

    private SdkPojo untag(TriggerArn arn, UntagResourceRequest request) {
        changeTags(arn, TagChange.remove(request.tagKeys()));
        return UntagResourceResponse.builder().build();
    }

    private void changeTags(TriggerArn arn, TagChange change) {
        triggers.update(arn, (trigger, transaction) -> trigger.withTags(change.applyTo(trigger.tags())));
    }

    private static TagChange addTags(Map<String, String> tags) {
        return TagChange.add(
                tags, count -> LambdaErrors.invalid("A mapping has at most " + TagChange.MAX_TAGS + " tags."));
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
        dispatcher.runDue(changed.arn().toString()::equals, Duration.ZERO);
        return describe(changed);
    }

    private static EventSourceMappingConfiguration describe(Trigger trigger) {
        TriggerSettings settings = trigger.settings();
        Long startMillis = trigger.input().startMillis();
        List<Filter> filters = settings.filters().stream()
                .map(pattern -> Filter.builder().pattern(pattern).build())
                .toList();
        FilterCriteria criteria = FilterCriteria.builder().filters(filters).build();
        return EventSourceMappingConfiguration.builder()
                .uuid(trigger.arn().id().toString())
                .eventSourceMappingArn(trigger.arn().toString())
                .eventSourceArn(trigger.input().name())
                .functionArn(settings.function())
                .startingPosition(trigger.input().startingPosition())
                .startingPositionTimestamp(startMillis == null ? null : Instant.ofEpochMilli(startMillis))
                .batchSize(settings.batchSize())
                .maximumBatchingWindowInSeconds(settings.windowSeconds())
                .parallelizationFactor(settings.parallelization())
                .tumblingWindowInSeconds(0)
                .maximumRetryAttempts(settings.maxRetries())
                .maximumRecordAgeInSeconds(settings.maxAgeSeconds())
                .bisectBatchOnFunctionError(settings.bisects())
                .functionResponseTypes(settings.reportsItemFailures() ? List.of(REPORT_BATCH_ITEM_FAILURES) : List.of())
                .filterCriteria(filters.isEmpty() ? null : criteria)
                .destinationConfig(config -> config.onFailure(failure -> failure.destination(settings.onFailure())))
                .state(trigger.status().label())
                .stateTransitionReason("User action")
                .lastModified(Instant.ofEpochMilli(trigger.status().modifiedMillis()))
                .lastProcessingResult(trigger.lastResult())
                .build();
    }
}
