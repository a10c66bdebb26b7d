package dev.millrace.acceptance.streams;

import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

@Tag("store")
class PollingTest {
    private static final String AWS_TIME = "\\w{3} \\w{3} \\d\\d \\d\\d:\\d\\d:\\d\\d UTC \\d{4}";

    private final Server server = Server.shared();
    private final TestStream stream = TestStream.create(server.kinesis(), 1);
    private final String start = stream.iterator(ShardIteratorType.TRIM_HORIZON);

    @Test
    void aLimitCutsPagesWithNoGapOrRepeat() {
        stream.putAll(Stream.of("a", "b", "c")
                .map(text -> TestStream.entry("key", text.getBytes(UTF_8)))
                .toList());
        stream.put("d");

        GetRecordsResponse first = page(start, 2);
        GetRecordsResponse second = page(first.nextShardIterator(), 2);

        assertThat(TestStream.texts(first.records())).containsExactly("a", "b");
        assertThat(TestStream.texts(second.records())).containsExactly("c", "d");
        assertThat(page(second.nextShardIterator(), 2).records()).isEmpty();
    }

    @Test
    void anIdleShardGivesAnEmptyPageAndANewIteratorEachTime() {
        GetRecordsResponse page = stream.page(start);

        assertThat(page.hasRecords()).isTrue();
        assertThat(page.records()).isEmpty();
        assertThat(page.hasChildShards()).isFalse();
        assertThat(List.of(start, page.nextShardIterator(), stream.page(start).nextShardIterator()))
                .doesNotHaveDuplicates();
    }

    @Test
    void anIteratorCanBeUsedAgainAndInQuotes() {
        stream.put("same");

        assertThat(stream.page(start).records())
                .hasSize(1)
                .isEqualTo(stream.page('"' + start + '"').records());
    }

    @Test
    void millisBehindLatestShowsTheLagAndIsZeroAtTheTipHoweverIdle() {
        stream.put("first");
        stream.put("last");
        server.advanceClock(Duration.ofHours(3));

        GetRecordsResponse behind = page(stream.iterator(ShardIteratorType.TRIM_HORIZON), 1);
        GetRecordsResponse caughtUp = page(behind.nextShardIterator(), 1);

        assertThat(Duration.ofMillis(behind.millisBehindLatest()).toHours()).isEqualTo(3);
        assertThat(caughtUp.millisBehindLatest()).isZero();
        assertThat(stream.page(caughtUp.nextShardIterator()).millisBehindLatest())
                .isZero();
    }

    @Test
    void eachIteratorExpiresFiveMinutesAfterItWasIssued() {
        server.advanceClock(Duration.ofMinutes(4));
        String renewed = stream.page(start).nextShardIterator();

        server.advanceClock(Duration.ofSeconds(61));

        assertRefused("ExpiredIteratorException", () -> stream.page(start))
                .matches("Iterator expired\\. The iterator was created at time " + AWS_TIME + " while right now it is "
                        + AWS_TIME
                        + " which is further in the future than the tolerated delay of 300000 milliseconds\\.");
        assertThat(stream.page(renewed).nextShardIterator()).isNotNull();
    }

    @Test
    void anIteratorWithAnyCharacterChangedOrCutOffIsRefused() {
        for (int index = 0; index < start.length(); index++) {
            char other = start.charAt(index) == 'A' ? 'B' : 'A';
            String forged = start.substring(0, index) + other + start.substring(index + 1);
            String cut = start.substring(0, Math.max(1, index));

            assertInvalid(() -> stream.page(forged)).isEqualTo("Invalid ShardIterator.");
            assertInvalid(() -> stream.page(cut)).isEqualTo("Invalid ShardIterator.");
        }
    }

    @Test
    void anIteratorFitsAwsLimitEvenForTheLongestNames() {
        KinesisClient kinesis = server.kinesis(builder -> builder.region(Region.of("r".repeat(63))));
        TestStream longest = new TestStream(kinesis, "n".repeat(128)).create(request -> request.shardCount(1));

        assertThat(longest.iterator(ShardIteratorType.LATEST)).hasSizeLessThanOrEqualTo(512);
    }

    private GetRecordsResponse page(String iterator, int limit) {
        return server.kinesis()
                .getRecords(request -> request.shardIterator(iterator).limit(limit));
    }
}
