package dev.millrace.streams.attributes;

import dev.millrace.store.Item;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.streams.catalog.Attachments;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.Page;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.StreamResource;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import dev.millrace.wire.TagChange;
import dev.millrace.wire.Tagged;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.services.kinesis.model.AddTagsToStreamRequest;
import software.amazon.awssdk.services.kinesis.model.ListTagsForResourceRequest;
import software.amazon.awssdk.services.kinesis.model.ListTagsForResourceResponse;
import software.amazon.awssdk.services.kinesis.model.ListTagsForStreamRequest;
import software.amazon.awssdk.services.kinesis.model.ListTagsForStreamResponse;
import software.amazon.awssdk.services.kinesis.model.RemoveTagsFromStreamRequest;
import software.amazon.awssdk.services.kinesis.model.Tag;
import software.amazon.awssdk.services.kinesis.model.TagResourceRequest;
import software.amazon.awssdk.services.kinesis.model.UntagResourceRequest;

/** The tags of streams, consumers and dependents. The older stream operations and the resource operations see the same set. */
public final class Tags {
    private static final String KIND = "tags";

    private static final Pattern ALLOWED = Pattern.compile("[\\p{L}\\p{M}\\p{N}\\p{Z}_.:/=+%@-]*");
    private static final ValueFormat<Stored> FORMAT = new ValueFormat<>(Stored.class, 1);

    private final Catalog catalog;
    private final Dependents dependents;
    private final State state;

    private record Stored(SortedMap<String, String> tags) {}

    public Tags(Catalog catalog, Dependents dependents, State state) {
        this.catalog = catalog;
        this.dependents = dependents;
        this.state = state;
    }

    public Resource locate(Caller caller, SdkRequest request) {
        Optional<Tagged> dependent = dependents.locate(
                caller, request.getValueForField("ResourceARN", String.class).orElseThrow());
        return dependent.isPresent() ? dependent.get() : ConsumerArn.orStream(caller, request);
    }

    /** Checks the tags that a dependent is created with. */
    public static SortedMap<String, String> checked(Map<String, String> tags) {
        check(tags.keySet(), tags.values());
        return TagChange.initial(tags, Tags::tooMany);
    }

    public void addToStream(StreamArn arn, AddTagsToStreamRequest request) {
        add(arn, request.tags());
    }

    public void tag(Resource owner, TagResourceRequest request) {
        add(owner, request.tags());
    }

    public void removeFromStream(StreamArn arn, RemoveTagsFromStreamRequest request) {
        remove(arn, request.tagKeys());
    }

    public void untag(Resource owner, UntagResourceRequest request) {
        remove(owner, request.tagKeys());
    }

    public ListTagsForStreamResponse listForStream(StreamArn arn, ListTagsForStreamRequest request) {
        String after = Objects.requireNonNullElse(request.exclusiveStartTagKey(), "");
        Page<Tag> page = Page.of(
                list(arn).filter(tag -> tag.key().compareTo(after) > 0),
                Page.size(request.limit(), TagChange.MAX_TAGS));
        return ListTagsForStreamResponse.builder()
                .tags(page.items())
                .hasMoreTags(page.hasMore())
                .build();
    }

    public ListTagsForResourceResponse listForResource(Resource owner, ListTagsForResourceRequest request) {
        return ListTagsForResourceResponse.builder().tags(list(owner).toList()).build();
    }

    /** Gives a stream or consumer its first tags, in the transaction that creates it. */
    public void attach(DataStream stream, StreamResource owner, Map<String, String> tags, Transaction transaction) {
        if (!tags.isEmpty()) {
            transaction.put(Attachments.key(stream, owner, KIND), FORMAT.encode(new Stored(checked(tags))));
        }
    }

    /** Answers from this node's copy of the state, without blocking. */
    SortedMap<String, String> find(DataStream stream, StreamResource owner) {
        return tagsIn(state.get(Attachments.key(stream, owner, KIND)));
    }

    private void add(Resource owner, Map<String, String> added) {
        check(added.keySet(), added.values());
        tagged(owner).writer().accept(TagChange.add(added, Tags::tooMany));
    }

    private void remove(Resource owner, List<String> keys) {
        check(keys, List.of());
        tagged(owner).writer().accept(TagChange.remove(keys));
    }

    private Stream<Tag> list(Resource owner) {
        return tagged(owner).reader().get().entrySet().stream()
                .map(tag ->
                        Tag.builder().key(tag.getKey()).value(tag.getValue()).build());
    }

    private Tagged tagged(Resource resource) {
        return resource instanceof StreamResource owner
                ? new Tagged(
                        owner.arn(),
                        () -> find(catalog.require(owner.stream()), owner),
                        change -> changeAttached(owner, change))
                : (Tagged) resource;
    }

    private void changeAttached(StreamResource owner, TagChange change) {
        catalog.update(owner.stream(), (stream, transaction) -> {
            stream.requireServing();
            String key = Attachments.key(stream, owner, KIND);
            transaction.put(key, FORMAT.encode(new Stored(change.applyTo(tagsIn(state.read(key, transaction))))));
            return stream;
        });
    }

    private static AwsException tooMany(int count) {
        return KinesisErrors.invalidArgument("A resource can have at most " + TagChange.MAX_TAGS
                + " tags, and this request would leave it with " + count + ".");
    }

    private static SortedMap<String, String> tagsIn(Optional<Item> stored) {
        return stored.map(item -> FORMAT.decode(item).tags()).orElseGet(TreeMap::new);
    }

    private static void check(Collection<String> keys, Collection<String> values) {
        if (keys.stream().anyMatch(key -> key.regionMatches(true, 0, "aws:", 0, 4))) {
            throw KinesisErrors.invalidArgument(
                    "Some tag keys in the request started with 'aws:'. System tags cannot be modified.");
        }
        if (!Stream.concat(keys.stream(), values.stream()).allMatch(ALLOWED.asMatchPredicate())) {
            throw KinesisErrors.invalidArgument(
                    "Some tags contain invalid characters. Valid characters: Unicode letters,"
                            + " digits, white space, _ . / = + - % @.");
        }
    }
}
