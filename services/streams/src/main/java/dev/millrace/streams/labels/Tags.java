package dev.millrace.streams.labels;

import dev.millrace.store.Item;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.streams.catalog.Attachments;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.dependents.Tagged;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.Page;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.StreamResource;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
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
    private static final int MAX_TAGS = 50;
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
        checkCount(tags);
        return new TreeMap<>(tags);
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
        Page<Tag> page =
                Page.of(list(arn).filter(tag -> tag.key().compareTo(after) > 0), Page.size(request.limit(), MAX_TAGS));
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
            store(Attachments.key(stream, owner, KIND), checked(tags), transaction);
        }
    }

    /** Answers from this node's view, without blocking. */
    SortedMap<String, String> find(DataStream stream, StreamResource owner) {
        return tagsIn(state.get(Attachments.key(stream, owner, KIND)));
    }

    private void add(Resource owner, Map<String, String> added) {
        check(added.keySet(), added.values());
        change(owner, tags -> tags.putAll(added));
    }

    private void remove(Resource owner, List<String> keys) {
        check(keys, List.of());
        change(owner, tags -> keys.forEach(tags::remove));
    }

    private Stream<Tag> list(Resource owner) {
        return tagsOf(owner).entrySet().stream()
                .map(tag ->
                        Tag.builder().key(tag.getKey()).value(tag.getValue()).build());
    }

    private SortedMap<String, String> tagsOf(Resource owner) {
        return owner instanceof StreamResource owned
                ? find(catalog.require(owned.stream()), owned)
                : ((Tagged) owner).tags();
    }

    private void change(Resource owner, Consumer<Map<String, String>> change) {
        if (owner instanceof StreamResource owned) {
            changeAttached(owned, change);
        } else {
            ((Tagged) owner).changeTags(change.andThen(Tags::checkCount));
        }
    }

    private void changeAttached(StreamResource owner, Consumer<Map<String, String>> change) {
        catalog.update(owner.stream(), (stream, transaction) -> {
            stream.requireServing();
            String key = Attachments.key(stream, owner, KIND);
            SortedMap<String, String> tags = tagsIn(state.read(key, transaction));
            change.accept(tags);
            store(key, tags, transaction);
            return stream;
        });
    }

    private static void store(String key, SortedMap<String, String> tags, Transaction transaction) {
        checkCount(tags);
        transaction.put(key, FORMAT.encode(new Stored(tags)));
    }

    private static void checkCount(Map<String, String> tags) {
        if (tags.size() > MAX_TAGS) {
            throw KinesisErrors.invalidArgument("A resource can have at most " + MAX_TAGS
                    + " tags, and this request would leave it with " + tags.size() + ".");
        }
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
