package dev.millrace.acceptance.streams;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.ListShardsResponse;
import software.amazon.awssdk.services.kinesis.model.ListStreamsResponse;
import software.amazon.awssdk.services.kinesis.model.Shard;
import software.amazon.awssdk.services.kinesis.model.ShardFilter;
import software.amazon.awssdk.services.kinesis.model.ShardFilterType;
import software.amazon.awssdk.services.kinesis.model.StreamDescription;
import software.amazon.awssdk.services.kinesis.model.StreamSummary;

class ListingTest {
    private final Server server = Server.shared();
    private final KinesisClient kinesis = server.kinesis();

    @Test
    void streamsComeInOrderOfNameAtMostAHundredAPage() {
        KinesisClient alone = inEmptyRegion();
        List<String> names =
                IntStream.range(0, 105).mapToObj("s%03d"::formatted).toList();
        for (int index = names.size() - 1; index >= 0; index--) {
            new TestStream(alone, names.get(index)).create(request -> request.shardCount(1));
        }

        List<ListStreamsResponse> pages = alone.listStreamsPaginator(request -> request.limit(10_000)).stream()
                .toList();

        assertThat(pages)
                .extracting(ListStreamsResponse::streamNames, ListStreamsResponse::hasMoreStreams)
                .containsExactly(tuple(names.subList(0, 100), true), tuple(names.subList(100, 105), false));
        assertThat(pages)
                .flatMap(ListStreamsResponse::streamSummaries)
                .map(StreamSummary::streamName)
                .isEqualTo(names);
    }

    @Test
    void aPaginatorCanStartAfterAName() {
        KinesisClient alone = inEmptyRegion();
        Stream.of("a", "b", "c", "d")
                .forEach(name -> new TestStream(alone, name).create(request -> request.shardCount(1)));

        assertThat(alone.listStreamsPaginator(
                        request -> request.exclusiveStartStreamName("a").limit(1)))
                .map(ListStreamsResponse::streamNames)
                .containsExactly(List.of("b"), List.of("c"), List.of("d"));
    }

    @Test
    void anEmptyRegionListsAnEmptyPage() {
        ListStreamsResponse page = inEmptyRegion().listStreams();

        assertThat(page.hasStreamNames()).isTrue();
        assertThat(page.streamNames()).isEmpty();
        assertThat(page.hasMoreStreams()).isFalse();
        assertThat(page.nextToken()).isNull();
    }

    @Test
    void aDescriptionHoldsAtMostAHundredShards() {
        TestStream stream = TestStream.create(kinesis, 101);

        StreamDescription first = kinesis.describeStream(
                        request -> request.streamName(stream.name()).limit(10_000))
                .streamDescription();
        StreamDescription rest = kinesis.describeStream(
                        request -> request.streamName(stream.name()).exclusiveStartShardId(TestStream.shardId(99)))
                .streamDescription();

        assertThat(first.shards()).hasSize(100);
        assertThat(first.hasMoreShards()).isTrue();
        assertThat(rest.shards()).map(Shard::shardId).containsExactly(TestStream.shardId(100));
        assertThat(rest.hasMoreShards()).isFalse();
    }

    @Test
    void shardsComeAtMostAThousandAPageAndTheTokenAloneGetsTheNext() {
        TestStream stream = TestStream.create(kinesis, 1001);

        ListShardsResponse first =
                kinesis.listShards(request -> request.streamName(stream.name()).maxResults(10_000));
        ListShardsResponse rest = kinesis.listShards(request -> request.nextToken(first.nextToken()));

        assertThat(first.shards()).hasSize(1000);
        assertThat(rest.shards()).map(Shard::shardId).containsExactly(TestStream.shardId(1000));
        assertThat(rest.nextToken()).isNull();
    }

    @Test
    void aTokenGoesWithItsOwnStreamsNameAndWithNothingElse() {
        TestStream stream = TestStream.create(kinesis, 2);
        String token = secondPageOf(stream);

        assertThat(kinesis.listShards(request -> request.nextToken(token).streamName(stream.name()))
                        .shards())
                .hasSize(1);
        assertInvalid(() ->
                        kinesis.listShards(request -> request.nextToken(token).streamName("other")))
                .isEqualTo("NextToken does not match the provided StreamName.");
        assertInvalid(() -> kinesis.listShards(request ->
                        request.nextToken(token).shardFilter(filter -> filter.type(ShardFilterType.AT_LATEST))))
                .isEqualTo("NextToken and ShardFilter cannot be provided together.");
        assertInvalid(() -> kinesis.listShards(request -> {}))
                .isEqualTo("Either NextToken or StreamName should be provided.");
    }

    @Test
    void garbledTokensAndThoseOfOtherOperationsAreRefused() {
        String shardToken = secondPageOf(TestStream.create(kinesis, 2));

        assertInvalid(() -> kinesis.listShards(request -> request.nextToken("garbled")))
                .isEqualTo("Invalid NextToken.");
        assertInvalid(() -> kinesis.listStreams(request -> request.nextToken(shardToken)))
                .isEqualTo("Invalid NextToken.");
    }

    @Test
    void aTokenExpiresAfterFiveMinutes() {
        String token = secondPageOf(TestStream.create(kinesis, 2));

        server.advanceClock(Duration.ofMinutes(4));
        assertThat(kinesis.listShards(request -> request.nextToken(token)).shards())
                .hasSize(1);

        server.advanceClock(Duration.ofSeconds(61));
        assertRefused("ExpiredNextTokenException", () -> kinesis.listShards(request -> request.nextToken(token)));
    }

    @Test
    void everyFilterByTimeFindsTheShardsOfAStreamThatWasNeverResharded() {
        TestStream stream = TestStream.create(kinesis, 2);
        Instant now = server.now();

        List<Consumer<ShardFilter.Builder>> filters = List.of(
                filter -> filter.type(ShardFilterType.AT_LATEST),
                filter -> filter.type(ShardFilterType.AT_TRIM_HORIZON),
                filter -> filter.type(ShardFilterType.FROM_TRIM_HORIZON),
                filter -> filter.type(ShardFilterType.AT_TIMESTAMP).timestamp(now),
                filter -> filter.type(ShardFilterType.AT_TIMESTAMP).timestamp(Instant.EPOCH),
                filter -> filter.type(ShardFilterType.FROM_TIMESTAMP).timestamp(Instant.EPOCH));

        assertThat(filters).map(filter -> shards(stream, filter)).containsOnly(stream.shards());
    }

    @Test
    void aFilterByTimeNeedsATime() {
        assertInvalid(() -> shards(TestStream.create(kinesis, 1), filter -> filter.type(ShardFilterType.AT_TIMESTAMP)))
                .isEqualTo("Timestamp must be provided when the ShardFilter Type is AT_TIMESTAMP or FROM_TIMESTAMP.");
    }

    @Test
    void aListingCanStartAfterAShard() {
        TestStream stream = TestStream.create(kinesis, 3);
        String first = TestStream.shardId(0);

        assertThat(shards(
                        stream,
                        filter -> filter.type(ShardFilterType.AFTER_SHARD_ID).shardId(first)))
                .isEqualTo(stream.shards().subList(1, 3))
                .isEqualTo(kinesis.listShards(
                                request -> request.streamName(stream.name()).exclusiveStartShardId(first))
                        .shards());
    }

    @Test
    void aCreationTimeMustBeTheStreamsOwn() {
        TestStream stream = TestStream.create(kinesis, 1);
        Function<Instant, ListShardsResponse> listCreatedAt = time ->
                kinesis.listShards(request -> request.streamName(stream.name()).streamCreationTimestamp(time));

        assertThat(listCreatedAt
                        .apply(stream.summary().streamCreationTimestamp())
                        .shards())
                .hasSize(1);
        assertRefused(
                        "ResourceNotFoundException",
                        () -> listCreatedAt
                                .apply(Instant.parse("2020-01-02T03:04:05Z"))
                                .shards())
                .isEqualTo("Stream %s with creation time 2020-01-02T03:04:05Z not found.", stream.inAccount());
    }

    private KinesisClient inEmptyRegion() {
        return server.kinesis(builder -> builder.region(Region.of("region-" + UUID.randomUUID())));
    }

    private String secondPageOf(TestStream stream) {
        return kinesis.listShards(request -> request.streamName(stream.name()).maxResults(1))
                .nextToken();
    }

    private List<Shard> shards(TestStream stream, Consumer<ShardFilter.Builder> filter) {
        return kinesis.listShards(request -> request.streamName(stream.name()).shardFilter(filter))
                .shards();
    }
}
