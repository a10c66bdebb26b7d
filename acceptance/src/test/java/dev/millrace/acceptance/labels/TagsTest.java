package dev.millrace.acceptance.labels;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.ListTagsForStreamResponse;
import software.amazon.awssdk.services.kinesis.model.Tag;

class TagsTest {
    private final KinesisClient kinesis = Server.shared().kinesis();
    private final TestStream stream =
            new TestStream(kinesis, TestStream.newName()).create(request -> request.tags(Map.of("team", "data")));
    private final String arn = stream.arn();

    @Test
    void bothFamiliesOfOperationsSeeOneSetInKeyOrder() {
        kinesis.addTagsToStream(request -> request.streamName(stream.name()).tags(Map.of("Team", "één", "gone", "")));
        tag(arn, Map.of("team", "ops", "a b_.:/=+%@-", "", "also gone", ""));
        kinesis.removeTagsFromStream(request -> request.streamARN(arn).tagKeys("also gone", "never there"));
        kinesis.untagResource(request -> request.resourceARN(arn).tagKeys("gone"));

        assertThat(tagsOf(arn)).containsExactly("Team=één", "a b_.:/=+%@-=", "team=ops");
        assertThat(kinesis.listTagsForStream(request -> request.streamARN(arn)).tags())
                .map(TagsTest::text)
                .isEqualTo(tagsOf(arn));
    }

    @Test
    void tagsComeInPages() {
        tag(arn, Map.of("a", "", "b", ""));

        ListTagsForStreamResponse first =
                kinesis.listTagsForStream(request -> request.streamARN(arn).limit(2));
        ListTagsForStreamResponse rest =
                kinesis.listTagsForStream(request -> request.streamARN(arn).exclusiveStartTagKey("b"));

        assertThat(first.tags()).map(Tag::key).containsExactly("a", "b");
        assertThat(rest.tags()).map(Tag::key).containsExactly("team");
        assertThat(List.of(first.hasMoreTags(), rest.hasMoreTags())).containsExactly(true, false);
    }

    @Test
    void aConsumerHasTagsOfItsOwn() {
        String consumer = kinesis.registerStreamConsumer(
                        request -> request.streamARN(arn).consumerName("app").tags(Map.of("a", "1")))
                .consumer()
                .consumerARN();

        tag(consumer, Map.of("b", "2"));

        assertThat(tagsOf(consumer)).containsExactly("a=1", "b=2");
        assertThat(tagsOf(arn)).containsExactly("team=data");
    }

    @Test
    void tagsGoWithTheirStream() {
        stream.delete();
        assertNotFound(() -> tagsOf(arn));

        stream.create(request -> {});

        assertThat(tagsOf(arn)).isEmpty();
    }

    @Test
    void aResourceHasAtMostFifty() {
        tag(arn, IntStream.range(0, 49).boxed().collect(Collectors.toMap(index -> "k" + index, index -> "")));

        assertInvalid(() -> tag(arn, Map.of("one more", ""))).contains("at most 50");
        tag(arn, Map.of("team", "replaced"));
        assertThat(tagsOf(arn)).hasSize(50);
    }

    @Test
    void reservedKeysAndOddCharactersAreRefusedEvenAtCreation() {
        TestStream other = new TestStream(kinesis, TestStream.newName());

        assertInvalid(() -> tag(arn, Map.of("aws:cost", "")))
                .isEqualTo("Some tag keys in the request started with 'aws:'. System tags cannot be modified.");
        assertInvalid(() -> other.create(request -> request.tags(Map.of("k", "<b>"))))
                .startsWith("Some tags contain invalid characters.");
        assertRefused("ValidationException", () -> tag(arn, Map.of("k".repeat(129), "")))
                .contains("128");
        assertRefused("ValidationException", () -> tag(arn, Map.of("k", "v".repeat(257))))
                .contains("256");
        assertNotFound(other::summary);
    }

    private void tag(String resource, Map<String, String> tags) {
        kinesis.tagResource(request -> request.resourceARN(resource).tags(tags));
    }

    private List<String> tagsOf(String resource) {
        return kinesis.listTagsForResource(request -> request.resourceARN(resource)).tags().stream()
                .map(TagsTest::text)
                .toList();
    }

    private static String text(Tag tag) {
        return tag.key() + "=" + tag.value();
    }
}
