package dev.millrace.firehose.api;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.streams.naming.Page;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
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
    private static final int MAX_TAGS = 50;

    public TagDeliveryStreamResponse tag(FirehoseArn arn, TagDeliveryStreamRequest request) {
        change(arn, tags -> added(tags, request.tags()));
        return TagDeliveryStreamResponse.builder().build();
    }

    public UntagDeliveryStreamResponse untag(FirehoseArn arn, UntagDeliveryStreamRequest request) {
        change(arn, tags -> request.tagKeys().forEach(tags::remove));
        return UntagDeliveryStreamResponse.builder().build();
    }

    public ListTagsForDeliveryStreamResponse list(FirehoseArn arn, ListTagsForDeliveryStreamRequest request) {
        String after = requireNonNullElse(request.exclusiveStartTagKey(), "");
        Page<Map.Entry<String, String>> page = Page.of(
                streams.require(arn).tags().entrySet().stream()
                        .filter(tag -> tag.getKey().compareTo(after) > 0),
                requireNonNullElse(request.limit(), MAX_TAGS));
        return ListTagsForDeliveryStreamResponse.builder()
                .tags(page.map(tag ->
                        Tag.builder().key(tag.getKey()).value(tag.getValue()).build()))
                .hasMoreTags(page.hasMore())
                .build();
    }

    static <M extends Map<String, String>> M added(M tags, List<Tag> more) {
        more.forEach(tag -> tags.put(tag.key(), requireNonNullElse(tag.value(), "")));
        if (tags.size() > MAX_TAGS) {
            throw FirehoseErrors.limitExceeded("A Firehose stream has at most " + MAX_TAGS + " tags.");
        }
        return tags;
    }

    private void change(FirehoseArn arn, Consumer<Map<String, String>> change) {
        streams.update(arn, (stream, transaction) -> {
            if (stream.status() == DeliveryStreamStatus.DELETING) {
                throw stream.notActive();
            }
            SortedMap<String, String> tags = new TreeMap<>(stream.tags());
            change.accept(tags);
            return stream.withTags(tags);
        });
    }
}
