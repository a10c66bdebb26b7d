package dev.millrace.triggers.api;

import dev.millrace.triggers.model.LambdaErrors;
import dev.millrace.triggers.model.TriggerArn;
import dev.millrace.triggers.model.Triggers;
import dev.millrace.wire.TagChange;
import java.util.Map;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.lambda.model.ListTagsRequest;
import software.amazon.awssdk.services.lambda.model.ListTagsResponse;
import software.amazon.awssdk.services.lambda.model.TagResourceRequest;
import software.amazon.awssdk.services.lambda.model.TagResourceResponse;
import software.amazon.awssdk.services.lambda.model.UntagResourceRequest;
import software.amazon.awssdk.services.lambda.model.UntagResourceResponse;

/** The three tag operations. */
public record Tags(Triggers triggers) {

    public SdkPojo tag(TriggerArn arn, TagResourceRequest request) {
        change(arn, add(request.tags()));
        return TagResourceResponse.builder().build();
    }

    public SdkPojo untag(TriggerArn arn, UntagResourceRequest request) {
        change(arn, TagChange.remove(request.tagKeys()));
        return UntagResourceResponse.builder().build();
    }

    public SdkPojo list(TriggerArn arn, ListTagsRequest request) {
        return ListTagsResponse.builder().tags(triggers.require(arn).tags()).build();
    }

    static TagChange add(Map<String, String> tags) {
        return TagChange.add(
                tags, count -> LambdaErrors.invalid("A mapping has at most " + TagChange.MAX_TAGS + " tags."));
    }

    private void change(TriggerArn arn, TagChange change) {
        triggers.update(arn, (trigger, transaction) -> trigger.withTags(change.applyTo(trigger.tags())));
    }
}
