package dev.millrace.firehose.api;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.streams.naming.Page;
import dev.millrace.wire.TagChange;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;
import software.amazon.awssdk.services.firehose.model.ListTagsForDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.ListTagsForDeliveryStreamResponse;
import software.amazon.awssdk.services.firehose.model.Tag;
import software.amazon.awssdk.services.firehose.model.TagDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.TagDeliveryStreamResponse;
import software.amazon.awssdk.services.firehose.model.UntagDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.UntagDeliveryStreamResponse;

/** The three tag operations. */
public record Tags(DeliveryStreams streams) {
    public TagDeliveryStreamResponse tag(FirehoseArn arn, TagDeliveryStreamRequest request) {
        change(arn, add(request.tags()));
        return TagDeliveryStreamResponse.builder().build();
    }

    public UntagDeliveryStreamResponse untag(FirehoseArn arn, UntagDeliveryStreamRequest request) {
        change(arn, TagChange.remove(request.tagKeys()));
        return UntagDeliveryStreamResponse.builder().build();
    }

    public ListTagsForDeliveryStreamResponse list(FirehoseArn arn, ListTagsForDeliveryStreamRequest request) {
        String after = requireNonNullElse(request.exclusiveStartTagKey(), "");
        Page<Map.Entry<String, String>> page = Page.of(
                streams.require(arn).tags().entrySet().stream()
                        .filter(tag -> tag.getKey().compareTo(after) > 0),
                requireNonNullElse(request.limit(), TagChange.MAX_TAGS));
        return ListTagsForDeliveryStreamResponse.builder()
                .tags(page.map(tag ->
                        Tag.builder().key(tag.getKey()).value(tag.getValue()).build()))
                .hasMoreTags(page.hasMore())
                .build();
    }

    static TagChange add(List<Tag> tags) {
        Map<String, String> added = new TreeMap<>();
        tags.forEach(tag -> added.put(tag.key(), requireNonNullElse(tag.value(), "")));
        return TagChange.add(
                added,
                count ->
                        FirehoseErrors.limitExceeded("A Firehose stream has at most " + TagChange.MAX_TAGS + " tags."));
    }

    private void change(FirehoseArn arn, TagChange change) {
        streams.update(arn, (stream, transaction) -> {
            if (stream.status() == DeliveryStreamStatus.DELETING) {
                throw stream.notActive();
            }
            return stream.withTags(change.applyTo(stream.tags()));
        });
    }
}
