package dev.millrace.acceptance.channels;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.kinesis.model.ValidationException;

/** What a channel to a table makes of the keywords of its schema. */
class TableValuesTest {
    private final Lakehouse house = Lakehouse.Kind.LOCAL_BUCKETS.get();
    private final TestStream stream = TestStream.createOnDemand(house.server().kinesis());

    @Test
    void longValuesAreJudgedByAPatternThatWouldBacktrack() {
        String words = "ab- ".repeat(500);
        try (TestChannel channel = request("{\"type\": \"string\", \"pattern\": \"^(([a-z]|-| )+)+$\"}")
                .create(house)) {
            Stream.of(
                            record(1, "2026-03-01 10:20 UTC", words),
                            record(2, "2026-03-01T10:20:30Z", words + "!"),
                            record(3, "2026-03-01T10:20:30+0000", words))
                    .forEach(stream::put);
            channel.flush();

            assertThat(channel.ids()).containsExactlyInAnyOrder(1L, 3L);
            assertThat(channel.errors()).containsExactly("SCHEMA_MISMATCH $.v violates pattern");
        }
    }

    /** The heap affords two threads for channels, and each slow channel has work for many minutes when the server starts. */
    @Test
    void channelsWithLargePatternsHoldUpNoOthers() {
        Launch launch = Launch.on(Repository.newScratchDirectory()).withJvmOption("-Xmx512m");
        long now = System.currentTimeMillis();
        TestStream plain;
        TestChannel channel;
        try (Server first = launch.withClockFrozenAt(now).start()) {
            for (int count = 0; count < 2; count++) {
                TestStream slow = TestStream.createOnDemand(first.kinesis());
                request(first, slow, "{\"type\": \"string\", \"pattern\": \"[a-z]{4990}0\"}")
                        .create(Lakehouse.local(first));
                for (int id = 0; id < 5; id++) {
                    slow.put(record(id, "2026-03-01T10:20:30Z", "a".repeat(1_000_000)));
                }
            }
            plain = TestStream.createOnDemand(first.kinesis());
            channel = request(first, plain, "{\"type\": \"string\", \"pattern\": \"^[a-z]+$\"}")
                    .create(Lakehouse.local(first));
        }

        try (Server second =
                launch.withClockFrozenAt(now + Duration.ofHours(1).toMillis()).start()) {
            for (int id = 1; id <= 2; id++) {
                plain.via(second.kinesis()).put(record(id, "2026-03-01T10:20:30Z", "a"));
                eventually()
                        .until(() -> !second.raw()
                                .post("/_millrace/flush", "{\"timeoutSeconds\": 1}")
                                .success()
                                .findValuesAsText("delivery")
                                .contains(channel.arn()));
            }

            assertThat(channel.via(Lakehouse.local(second)).total("records")).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"type": "string", "pattern": "^(?!x)"}  | $.v has a pattern with a lookahead
            {"type": "number", "multipleOf": "0.01"} | $.v has the keyword multipleOf, which must be a number
            """)
    void aKeywordThatCannotBeEnforcedIsRefusedAtCreation(String column, String cause) {
        assertThatThrownBy(() -> request(column).create(house))
                .isInstanceOf(ValidationException.class)
                .hasMessageContaining(cause);
    }

    private ChannelRequest request(String column) {
        return request(house.server(), stream, column);
    }

    private static ChannelRequest request(Server server, TestStream source, String column) {
        return ChannelRequest.toTable(server, source, """
                {"type": "object", "properties": {
                  "id": {"type": "integer"}, "at": {"type": "string", "format": "date-time"}, "v": %s}}""".formatted(column));
    }

    private static String record(int id, String time, String value) {
        return "{\"id\": %d, \"at\": \"%s\", \"v\": \"%s\"}".formatted(id, time, value);
    }
}
