package dev.millrace.triggers.api;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Scope;
import dev.millrace.streams.naming.Page;
import dev.millrace.triggers.model.Trigger;
import dev.millrace.triggers.model.TriggerArn;
import dev.millrace.triggers.model.TriggerSettings;
import dev.millrace.triggers.model.Triggers;
import dev.millrace.wire.Resource;
import java.time.Instant;
import java.util.List;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.lambda.model.EventSourceMappingConfiguration;
import software.amazon.awssdk.services.lambda.model.Filter;
import software.amazon.awssdk.services.lambda.model.FilterCriteria;
import software.amazon.awssdk.services.lambda.model.FunctionResponseType;
import software.amazon.awssdk.services.lambda.model.GetEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.ListEventSourceMappingsRequest;
import software.amazon.awssdk.services.lambda.model.ListEventSourceMappingsResponse;

/** The get and list operations. */
public record Descriptions(Triggers triggers) {
    private static final int MAX_PAGE = 100;

    public SdkPojo get(TriggerArn arn, GetEventSourceMappingRequest request) {
        return of(triggers.require(arn));
    }

    public SdkPojo list(Resource all, ListEventSourceMappingsRequest request) {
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
                .eventSourceMappings(page.map(Descriptions::of))
                .nextMarker(page.hasMore() ? page.last().arn().id().toString() : null)
                .build();
    }

    static EventSourceMappingConfiguration of(Trigger trigger) {
        TriggerSettings settings = trigger.settings();
        Long startMillis = trigger.input().startMillis();
        List<Filter> filters = settings.filters().stream()
                .map(pattern -> Filter.builder().pattern(pattern).build())
                .toList();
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
                .functionResponseTypes(
                        settings.reportsItemFailures()
                                ? List.of(FunctionResponseType.REPORT_BATCH_ITEM_FAILURES)
                                : List.of())
                .filterCriteria(
                        filters.isEmpty()
                                ? null
                                : FilterCriteria.builder().filters(filters).build())
                .destinationConfig(config -> config.onFailure(failure -> failure.destination(settings.onFailure())))
                .state(trigger.status().label())
                .stateTransitionReason("User action")
                .lastModified(Instant.ofEpochMilli(trigger.status().modifiedMillis()))
                .lastProcessingResult(trigger.lastResult())
                .build();
    }
}
