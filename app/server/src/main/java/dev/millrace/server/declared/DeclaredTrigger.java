package dev.millrace.server.declared;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.wire.Caller;
import dev.millrace.wire.model.Shapes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.lambda.model.CreateEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.ListEventSourceMappingsRequest;
import software.amazon.awssdk.services.lambda.model.ListEventSourceMappingsResponse;
import software.amazon.awssdk.services.lambda.model.ListTagsRequest;
import software.amazon.awssdk.services.lambda.model.ListTagsResponse;
import software.amazon.awssdk.services.lambda.model.TagResourceRequest;
import software.amazon.awssdk.services.lambda.model.UntagResourceRequest;
import software.amazon.awssdk.services.lambda.model.UpdateEventSourceMappingRequest;

/**
 * An entry of {@code triggers}. A trigger has no name. It is identified by its source and its function, so its request
 * must have both.
 */
public record DeclaredTrigger(CreateEventSourceMappingRequest request) implements Declared {
    // The members that an update can change, each with the value that resets it to its default.
    private static final String CHANGEABLE = """
            {"Enabled": true, "BatchSize": 100, "MaximumBatchingWindowInSeconds": 0, "ParallelizationFactor": 1,
             "MaximumRetryAttempts": -1, "MaximumRecordAgeInSeconds": -1, "BisectBatchOnFunctionError": false,
             "FunctionResponseTypes": [], "FilterCriteria": {}, "DestinationConfig": {}}
            """;

    @Override
    public String title() {
        return "the trigger of '" + request.functionName() + "'";
    }

    @Override
    public String id() {
        return "trigger/" + request.functionName() + "/" + request.eventSourceArn();
    }

    @Override
    public ObjectNode members() {
        return EntryJson.of(request, request.tags()).without(List.of("EventSourceArn", "FunctionName"));
    }

    @Override
    public Optional<Found> find(ServiceApis apis, Caller caller) {
        SdkPojo lookup = ListEventSourceMappingsRequest.builder()
                .eventSourceArn(request.eventSourceArn())
                .functionName(request.functionName())
                .build();
        return ((ListEventSourceMappingsResponse) apis.call(caller, lookup))
                .eventSourceMappings().stream().findFirst().map(trigger -> {
                    String arn = trigger.eventSourceMappingArn();
                    ListTagsResponse tags = (ListTagsResponse) apis.call(
                            caller, ListTagsRequest.builder().resource(arn).build());
                    ObjectNode members = EntryJson.of(trigger, tags.tags());
                    // The states "Creating" and "Updating" do not say whether the trigger is enabled.
                    if (trigger.state().matches("(En|Dis)abl.*")) {
                        members.put("Enabled", trigger.state().startsWith("En"));
                    }
                    return new Found(arn, trigger.uuid(), "", members);
                });
    }

    @Override
    public List<SdkPojo> updates(Found found, Changes changes) {
        ObjectNode merged = changes.merged();
        ObjectNode update = EntryJson.parse("{}");
        EntryJson.parse(CHANGEABLE).forEachEntry((name, byDefault) -> {
            if (changes.take("/" + name)) {
                update.set(name, merged.has(name) ? merged.get(name) : byDefault);
            }
        });
        List<SdkPojo> updates = new ArrayList<>();
        if (!update.isEmpty()) {
            updates.add(Shapes.fromJson(
                    update.put("UUID", found.instance()).toString(), UpdateEventSourceMappingRequest::builder));
        }
        updates.addAll(changes.tagCalls(
                tags -> TagResourceRequest.builder()
                        .resource(found.arn())
                        .tags(tags)
                        .build(),
                keys -> UntagResourceRequest.builder()
                        .resource(found.arn())
                        .tagKeys(keys)
                        .build()));
        return updates;
    }
}
