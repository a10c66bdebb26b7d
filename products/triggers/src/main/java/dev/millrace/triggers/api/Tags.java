package dev.millrace.triggers.api;

import dev.millrace.triggers.model.LambdaErrors;
import dev.millrace.triggers.model.TriggerArn;
import dev.millrace.triggers.model.Triggers;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.lambda.model.ListTagsRequest;
import software.amazon.awssdk.services.lambda.model.ListTagsResponse;
import software.amazon.awssdk.services.lambda.model.TagResourceRequest;
import software.amazon.awssdk.services.lambda.model.TagResourceResponse;
import software.amazon.awssdk.services.lambda.model.UntagResourceRequest;
import software.amazon.awssdk.services.lambda.model.UntagResourceResponse;

/** The three tag operations. */
public record Tags(Triggers triggers) {
    private static final int MAX_TAGS = 50;

    public SdkPojo tag(TriggerArn arn, TagResourceRequest request) {
        triggers.update(arn, (trigger, transaction) -> trigger.withTags(added(trigger.tags(), request.tags())));
        return TagResourceResponse.builder().build();
    }

    public SdkPojo untag(TriggerArn arn, UntagResourceRequest request) {
        triggers.update(arn, (trigger, transaction) -> {
            NavigableMap<String, String> tags = new TreeMap<>(trigger.tags());
            request.tagKeys().forEach(tags::remove);
            return trigger.withTags(tags);
        });
        return UntagResourceResponse.builder().build();
    }

    public SdkPojo list(TriggerArn arn, ListTagsRequest request) {
        return ListTagsResponse.builder().tags(triggers.require(arn).tags()).build();
    }

    static NavigableMap<String, String> added(Map<String, String> tags, Map<String, String> more) {
        NavigableMap<String, String> all = new TreeMap<>(tags);
        all.putAll(more);
        LambdaErrors.require(all.size() <= MAX_TAGS, "A mapping has at most " + MAX_TAGS + " tags.");
        return all;
    }
}
