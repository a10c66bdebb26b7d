package dev.millrace.server.declared;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.millrace.wire.Caller;
import java.util.List;
import java.util.Map;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.kinesis.model.ListTagsForResourceRequest;
import software.amazon.awssdk.services.kinesis.model.ListTagsForResourceResponse;
import software.amazon.awssdk.services.kinesis.model.Tag;
import software.amazon.awssdk.services.kinesis.model.TagResourceRequest;
import software.amazon.awssdk.services.kinesis.model.UntagResourceRequest;

/** The tags of a stream or a channel. */
final class KinesisTags {
    private KinesisTags() {}

    static Map<String, String> of(String arn, ServiceApis apis, Caller caller) {
        SdkPojo reply = apis.call(
                caller, ListTagsForResourceRequest.builder().resourceARN(arn).build());
        return ((ListTagsForResourceResponse) reply)
                .tags().stream().collect(toMap(Tag::key, tag -> requireNonNullElse(tag.value(), "")));
    }

    static List<SdkPojo> updates(String arn, Changes changes) {
        return changes.tagCalls(
                tags -> TagResourceRequest.builder().resourceARN(arn).tags(tags).build(),
                keys -> UntagResourceRequest.builder()
                        .resourceARN(arn)
                        .tagKeys(keys)
                        .build());
    }
}
