package dev.millrace.acceptance.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RepliesTest {
    private final Server server = Server.shared();
    private final RawClient client = server.raw();

    @ParameterizedTest
    @EnumSource
    void anErrorHasABareTypeAndAMessageInTheRequestsEncoding(Encoding encoding) {
        RawClient.Reply reply = client.call("DescribeStream", encoding, Map.of("StreamName", "absent"));

        reply.assertError(400, "ResourceNotFoundException")
                .isEqualTo("Stream absent under account 000000000000 not found.");
        assertThat(reply.header("Content-Type")).isEqualTo(encoding.contentType());
        assertThat(reply.header("x-amzn-ErrorType")).isEqualTo("ResourceNotFoundException");
    }

    @ParameterizedTest
    @EnumSource
    void anOperationWithoutOutputHasAnEmptyBody(Encoding encoding) {
        RawClient.Reply reply = client.call("CreateStream", encoding, Map.of("StreamName", TestStream.newName()));

        assertThat(reply.status()).isEqualTo(200);
        assertThat(reply.http().body()).isEmpty();
    }

    @Test
    void everyReplyHasItsOwnRequestIds() {
        List<RawClient.Reply> replies = Stream.of("ListStreams", "ListStreams", "DescribeStream", "MakeCoffee")
                .map(operation -> client.call(operation, Encoding.JSON, Map.of()))
                .toList();

        assertThat(replies)
                .map(reply -> UUID.fromString(reply.header("x-amzn-RequestId")))
                .doesNotHaveDuplicates();
        assertThat(replies)
                .map(reply -> Base64.getDecoder().decode(reply.header("x-amz-id-2")))
                .allSatisfy(id -> assertThat(id).hasSizeBetween(64, 80));
    }

    @Test
    void theDateHeaderIgnoresTheServiceClockBecauseSdksSignByIt() {
        Instant serviceTime = server.advanceClock(Duration.ofDays(2));

        String date = client.get("/_millrace/health").header("Date");

        assertThat(ZonedDateTime.parse(date, DateTimeFormatter.RFC_1123_DATE_TIME)
                        .toInstant())
                .isBefore(serviceTime.minus(Duration.ofDays(1)));
    }

    @Test
    void unknownAndNullMembersAreIgnored() {
        String body = "{\"Limit\": null, \"Future\": {\"Nested\": [1, {\"Limit\": \"x\"}]}}";

        assertThat(client.call("ListStreams", Encoding.JSON, body.getBytes(UTF_8))
                        .status())
                .isEqualTo(200);
    }

    @Test
    void aMemberGivenTwiceIsRefused() {
        Server.shared()
                .raw()
                .call("ListStreams", Encoding.JSON, "{\"Limit\": 1, \"Limit\": 2}".getBytes(UTF_8))
                .assertError(400, "SerializationException")
                .contains("Limit is given twice");
    }
}
