package dev.millrace.triggers.api;

import static dev.millrace.triggers.model.LambdaErrors.require;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.outbound.functions.FunctionArn;
import dev.millrace.outbound.functions.Functions;
import dev.millrace.streams.limits.Limits;
import dev.millrace.triggers.events.Filters;
import dev.millrace.triggers.failures.FailureDestinations;
import dev.millrace.triggers.model.LambdaErrors;
import dev.millrace.triggers.model.TriggerSettings;
import dev.millrace.wire.model.Shapes;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.services.lambda.model.DestinationConfig;
import software.amazon.awssdk.services.lambda.model.FilterCriteria;
import software.amazon.awssdk.services.lambda.model.UpdateEventSourceMappingRequest;

/** Validates a create or update request, and turns it into settings. */
public record SettingsParser(Functions functions, FailureDestinations destinations, Limits limits) {
    private static final Pattern FUNCTION = Pattern.compile(
            "(?:arn:[A-Za-z-]*:lambda:(?<region>[^:]+):)?(?:(?<account>\\d{12}):)?(?:function:)?(?<name>[^:]+(?::[^:]+)?)");
    private static final int MIN_AGE_SECONDS = 60;
    private static final int FILTERS_QUOTA = 5;
    private static final int MAX_FILTERS = 10;

    private static final Set<String> SUPPORTED = Set.of(
            "UUID",
            "EventSourceArn",
            "FunctionName",
            "Enabled",
            "StartingPosition",
            "StartingPositionTimestamp",
            "Tags",
            "BatchSize",
            "MaximumBatchingWindowInSeconds",
            "ParallelizationFactor",
            "MaximumRetryAttempts",
            "MaximumRecordAgeInSeconds",
            "BisectBatchOnFunctionError",
            "FunctionResponseTypes",
            "FilterCriteria",
            "DestinationConfig");

    /** Returns the ARN that a name, a partial ARN or an ARN stands for. */
    static FunctionArn functionOf(Scope scope, String name) {
        Matcher parts = FUNCTION.matcher(name);
        require(parts.matches(), name + " is not the name of a function.");
        require(
                requireNonNullElse(parts.group("region"), scope.region()).equals(scope.region())
                        && requireNonNullElse(parts.group("account"), scope.account())
                                .equals(scope.account()),
                "The function must be in the account and region of the mapping.");
        return FunctionArn.parse(new Arn("lambda", scope, "function:" + parts.group("name")).toString())
                .orElseThrow(() -> LambdaErrors.invalid(name + " is not the name of a function."));
    }

    /** Create and update requests have the same members. A member that the request omits keeps its old value. */
    TriggerSettings apply(TriggerSettings old, Scope scope, SdkRequest request) {
        refuseUnsupported(request);
        UpdateEventSourceMappingRequest update =
                Shapes.fromJson(Shapes.toJson(request), UpdateEventSourceMappingRequest::builder);
        int age = requireNonNullElse(update.maximumRecordAgeInSeconds(), old.maxAgeSeconds());
        require(
                age == TriggerSettings.NO_LIMIT || age >= MIN_AGE_SECONDS,
                "MaximumRecordAgeInSeconds must be -1, or from 60 to 604800.");
        return new TriggerSettings(
                update.functionName() == null ? old.function() : checkedFunction(scope, update.functionName()),
                requireNonNullElse(update.batchSize(), old.batchSize()),
                requireNonNullElse(update.maximumBatchingWindowInSeconds(), old.windowSeconds()),
                requireNonNullElse(update.parallelizationFactor(), old.parallelization()),
                requireNonNullElse(update.maximumRetryAttempts(), old.maxRetries()),
                age,
                requireNonNullElse(update.bisectBatchOnFunctionError(), old.bisects()),
                update.hasFunctionResponseTypes()
                        ? !update.functionResponseTypes().isEmpty()
                        : old.reportsItemFailures(),
                update.filterCriteria() == null ? old.filters() : checkedFilters(update.filterCriteria()),
                update.destinationConfig() == null ? old.onFailure() : checkedDestination(update.destinationConfig()));
    }

    private static void refuseUnsupported(SdkRequest request) {
        for (SdkField<?> field : request.sdkFields()) {
            String name = field.memberName();
            if (!SUPPORTED.contains(name) && !isEmpty(field.getValueOrDefault(request))) {
                throw LambdaErrors.invalid(
                        switch (name) {
                            case "TumblingWindowInSeconds" -> "Tumbling windows are not supported by Millrace.";
                            case "KMSKeyArn", "MetricsConfig" -> name + " is not supported by Millrace.";
                            default -> "Unsupported " + name + " parameter for given event source type.";
                        });
            }
        }
    }

    /** Terraform sends the settings that it does not use as empty ones. */
    private static boolean isEmpty(@Nullable Object value) {
        return value == null
                || value.equals("")
                || value.equals(0)
                || value.equals(List.of())
                || value.equals(Map.of())
                || (value instanceof SdkPojo structure
                        && structure.sdkFields().stream()
                                .allMatch(field -> isEmpty(field.getValueOrDefault(structure))));
    }

    private String checkedFunction(Scope scope, String name) {
        FunctionArn function = functionOf(scope, name);
        require(functions.find(function).isPresent(), "Function does not exist. " + functions.howToConfigure(function));
        return function.text();
    }

    private List<String> checkedFilters(FilterCriteria criteria) {
        int max = Math.min(MAX_FILTERS, limits.fixed(FILTERS_QUOTA));
        require(criteria.filters().size() <= max, "A mapping has at most " + max + " filters.");
        List<String> patterns = criteria.filters().stream()
                .map(filter -> requireNonNullElse(filter.pattern(), ""))
                .toList();
        try {
            Filters.check(patterns);
        } catch (IllegalArgumentException e) {
            throw LambdaErrors.invalid("Invalid filter pattern definition. " + e.getMessage());
        }
        return patterns;
    }

    private @Nullable String checkedDestination(DestinationConfig config) {
        require(isEmpty(config.onSuccess()), "Unsupported OnSuccess parameter for given event source type.");
        if (isEmpty(config.onFailure())) {
            return null;
        }
        try {
            destinations.of(config.onFailure().destination());
        } catch (IllegalArgumentException e) {
            throw LambdaErrors.invalid(String.valueOf(e.getMessage()));
        }
        return config.onFailure().destination();
    }
}
