package dev.millrace.acceptance.protocol;

import static dev.millrace.acceptance.harness.Encoding.CBOR;
import static dev.millrace.acceptance.harness.Encoding.JSON;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@EnumSource(HttpClient.Version.class)
class BadInputTest {
    private static final int MAX_BODY_BYTES = 16 << 20;

    private final RawClient client;

    BadInputTest(HttpClient.Version version) {
        client = RawClient.overTls(Server.shared(), version);
    }

    @AfterEach
    void theSameClientIsStillServed() {
        assertThat(client.call("ListStreams", JSON, Map.of("Limit", 1)).status())
                .isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "null",
                "[]",
                "<xml/>",
                "{\"StreamName\": \"s",
                "{\"StreamName\": \"s\",}",
                "{\"StreamName\": 1}",
                "{\"StreamName\": [\"s\"]}",
                "{\"DryRun\": \"true\"}"
            })
    void malformedOrWronglyTypedJsonIsASerializationError(String body) {
        for (String operation : List.of("PutRecord", "PutRecords", "GetShardIterator")) {
            client.call(operation, JSON, body.getBytes(UTF_8)).assertError(400, "SerializationException");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "nothing, ''",
        "a lone break, ff",
        "a list, 80",
        "an unfinished map, bf",
        "a map shorter than announced, a2 6158 01",
        "a reserved type, a1 6158 1c",
        "Data as text, a1 6444617461 6161",
        "Data of 2 GiB that never comes, a1 6444617461 5a7fffffff 00",
        "a key that is not UTF-8, a1 6c506172746974696f6e4b6579 62ffff"
    })
    void malformedOrWronglyTypedCborIsASerializationErrorInCbor(String mistake, String hex) {
        RawClient.Reply reply = client.call("PutRecord", CBOR, HexFormat.of().parseHex(hex.replace(" ", "")));

        reply.assertError(400, "SerializationException");
        assertThat(reply.header("Content-Type")).as(mistake).isEqualTo(CBOR.contentType());
    }

    @ParameterizedTest
    @ValueSource(strings = {"!!!!", "QQ", "Q", "QQ=Q", "QUJD-_-_", "éé"})
    void badBase64IsASerializationError(String data) {
        client.call("PutRecord", JSON, Map.of("StreamName", "s", "PartitionKey", "k", "Data", data))
                .assertError(400, "SerializationException");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\"1\"", "1.5", "4294967297", "1e999999999"})
    void aCountMustBeA32BitInteger(String limit) {
        client.call("ListStreams", JSON, ("{\"Limit\": " + limit + "}").getBytes(UTF_8))
                .assertError(400, "SerializationException");
    }

    @Test
    void nothingMayFollowTheDocument() {
        client.call("ListStreams", JSON, "{} {}".getBytes(UTF_8)).assertError(400, "SerializationException");
        client.call("ListStreams", CBOR, HexFormat.of().parseHex("a000")).assertError(400, "SerializationException");
    }

    @Test
    void deepNestingIsASerializationError() {
        byte[] json = ("{\"Unknown\": " + "[".repeat(1_000_000)).getBytes(UTF_8);
        byte[] cbor = HexFormat.of().parseHex("a16158" + "81".repeat(1_000_000));

        client.call("PutRecords", JSON, json).assertError(400, "SerializationException");
        client.call("ListStreams", CBOR, cbor).assertError(400, "SerializationException");
    }

    @Test
    void millionsOfTinyRecordsAreRefusedWithAShortAnswer() {
        byte[] body = ("{\"Records\": [" + "{},".repeat(5_000_000) + "{}]}").getBytes(UTF_8);

        client.call("PutRecords", JSON, body)
                .assertError(400, "SerializationException")
                .hasSizeLessThan(1000);
    }

    @Test
    void aBodyHoldsSixteenMibWhetherOrNotItsLengthIsAnnounced() {
        byte[] largest = ("{}" + " ".repeat(MAX_BODY_BYTES - 2)).getBytes(UTF_8);
        HttpRequest.BodyPublisher tooLarge = HttpRequest.BodyPublishers.ofByteArray(new byte[MAX_BODY_BYTES + 1]);

        assertThat(client.call("ListStreams", JSON, largest).status()).isEqualTo(200);
        for (HttpRequest.BodyPublisher body : List.of(tooLarge, HttpRequest.BodyPublishers.fromPublisher(tooLarge))) {
            client.send(client.request("PutRecords", JSON).POST(body))
                    .assertError(413, "RequestEntityTooLargeException");
        }
    }

    @Test
    void aForgedIteratorIsInvalid() {
        client.call("GetRecords", JSON, Map.of("ShardIterator", "A".repeat(200)))
                .assertError(400, "InvalidArgumentException")
                .isEqualTo("Invalid ShardIterator.");
    }

    @Test
    void whatIsNoCallIsAnUnknownOperation() {
        HttpRequest.BodyPublisher empty = HttpRequest.BodyPublishers.ofString("{}");

        client.call("MakeCoffee", JSON, Map.of()).assertError(400, "UnknownOperationException");
        client.send(client.request("ListStreams", JSON).PUT(empty)).assertError(404, "UnknownOperationException");
        client.send(client.request("ListStreams", JSON)
                        .setHeader("Content-Type", "text/plain")
                        .POST(empty))
                .assertError(404, "UnknownOperationException");
    }
}
