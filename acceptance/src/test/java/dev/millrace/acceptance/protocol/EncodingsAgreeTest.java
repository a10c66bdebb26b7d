package dev.millrace.acceptance.protocol;

import static dev.millrace.acceptance.harness.Encoding.CBOR;
import static dev.millrace.acceptance.harness.Encoding.JSON;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.statistics.Statistics;
import net.jqwik.api.statistics.StatisticsReport;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/** JSON and CBOR carry the same document, and differ only in how they write blobs and times. */
class EncodingsAgreeTest {
    private static final String SEED = "20131202";
    private static final List<String> OPERATIONS =
            List.of("DescribeStream", "DescribeStreamSummary", "ListStreams", "ListShards", "GetShardIterator");

    private final Server server = Server.shared();

    @Property(tries = 40, seed = SEED)
    void recordsWrittenInEitherEncodingReadBackTheSameInBoth(
            @ForAll Encoding writer, @ForAll("records") List<Map<String, Object>> records) {
        TestStream stream = TestStream.create(server.kinesis(), 1);

        call("PutRecords", writer, Map.of("StreamName", stream.name(), "Records", records));

        Map<String, String> start = Map.of("ShardIterator", stream.iterator(ShardIteratorType.TRIM_HORIZON));
        JsonNode inCbor = call("GetRecords", CBOR, start);
        assertThat(call("GetRecords", JSON, start)).isEqualTo(inCbor);
        for (String member : List.of("PartitionKey", "Data")) {
            assertThat(inCbor.findValues(member))
                    .isEqualTo(JSON.read(JSON.write(records)).findValues(member));
        }
    }

    @Property(tries = 300, seed = SEED)
    @StatisticsReport(onFailureOnly = true)
    void repliesAndErrorsAreTheSameDocument(
            @ForAll("operations") String operation, @ForAll("requests") Map<String, Object> request) {
        JsonNode reply = call(operation, JSON, request);

        assertThat(reply).isEqualTo(call(operation, CBOR, request));
        // Without both outcomes, each operation would be compared by its errors alone.
        Statistics.collect(operation, reply.has("__type"));
        Statistics.coverage(outcomes -> OPERATIONS.forEach(each -> {
            outcomes.check(each, true).count(count -> count > 0);
            outcomes.check(each, false).count(count -> count > 0);
        }));
    }

    @Property(tries = 100, seed = SEED)
    void aTimeMeansTheSameMillisecond(@ForAll("futureMillis") long millis) {
        for (Encoding encoding : Encoding.values()) {
            Map<String, Object> request = Map.of(
                    "StreamName",
                    "any",
                    "ShardId",
                    TestStream.shardId(0),
                    "ShardIteratorType",
                    "AT_TIMESTAMP",
                    "Timestamp",
                    encoding == JSON ? BigDecimal.valueOf(millis, 3) : (Object) millis);

            server.raw()
                    .call("GetShardIterator", encoding, request)
                    .assertError(400, "InvalidArgumentException")
                    .contains("timestampInMillis: " + millis + ",");
        }
    }

    @Provide
    Arbitrary<List<Map<String, Object>>> records() {
        Arbitrary<byte[]> data = Arbitraries.bytes().array(byte[].class).ofMaxSize(9000);
        return Combinators.combine(text(), data)
                .as((key, bytes) -> Map.<String, Object>of("PartitionKey", key, "Data", bytes))
                .list()
                .ofMinSize(1)
                .ofMaxSize(20);
    }

    @Provide
    Arbitrary<String> operations() {
        return Arbitraries.of(OPERATIONS);
    }

    /** Mostly requests that make sense, with members now and then left out or given any value of any type. */
    @Provide
    Arbitrary<Map<String, Object>> requests() {
        TestStream stream = TestStream.create(server.kinesis(), 3);
        Map<String, Object> sensible = Map.of(
                "StreamName", stream.name(),
                "StreamARN", stream.arn(),
                "Limit", 2,
                "MaxResults", 2,
                "ShardId", TestStream.shardId(1),
                "ExclusiveStartShardId", TestStream.shardId(0),
                "ShardIteratorType", "LATEST",
                "ShardFilter", Map.of("Type", "AT_LATEST"));
        Arbitrary<String> members = Arbitraries.of(new TreeMap<>(sensible).keySet());
        Arbitrary<Object> values =
                Arbitraries.oneOf(text(), Arbitraries.integers(), Arbitraries.of(true, 0.5, List.of(), Map.of()));
        return Combinators.combine(
                        members.set().ofMaxSize(3),
                        Arbitraries.maps(members, values).ofMaxSize(2))
                .as((omitted, replaced) -> {
                    Map<String, Object> request = new TreeMap<>(sensible);
                    request.keySet().removeAll(omitted);
                    request.putAll(replaced);
                    return request;
                });
    }

    @Provide
    Arbitrary<Long> futureMillis() {
        return Arbitraries.longs()
                .between(
                        Instant.parse("3100-01-01T00:00:00Z").toEpochMilli(),
                        Instant.parse("9999-01-01T00:00:00Z").toEpochMilli());
    }

    private static Arbitrary<String> text() {
        Arbitrary<Integer> codePoints = Arbitraries.oneOf(
                Arbitraries.integers().between(0, 0x7f),
                Arbitraries.integers().between(0x80, Character.MIN_SURROGATE - 1),
                Arbitraries.integers().between(Character.MAX_SURROGATE + 1, Character.MAX_CODE_POINT));
        return codePoints
                .map(Character::toString)
                .list()
                .ofMinSize(1)
                .ofMaxSize(256)
                .map(parts -> String.join("", parts));
    }

    private JsonNode call(String operation, Encoding encoding, Map<String, ?> request) {
        RawClient.Reply reply = server.raw().call(operation, encoding, request);
        assertThat(reply.status()).isIn(200, 400);
        assertThat(reply.header("Content-Type")).isEqualTo(encoding.contentType());
        return neutral("", reply.document(), encoding);
    }

    /** Rewrites blobs as base64 and times as milliseconds, and blanks the tokens, which differ in every reply. */
    private static JsonNode neutral(String member, JsonNode value, Encoding encoding) {
        JsonNodeFactory nodes = JsonNodeFactory.instance;
        if (value.isObject()) {
            ObjectNode structure = nodes.objectNode();
            value.forEachEntry((name, child) -> structure.set(name, neutral(name, child, encoding)));
            return structure;
        }
        if (value.isArray()) {
            return nodes.arrayNode()
                    .addAll(value.valueStream()
                            .map(child -> neutral(member, child, encoding))
                            .toList());
        }
        if (member.endsWith("Timestamp")) {
            return nodes.numberNode(value.decimalValue()
                    .movePointRight(encoding == JSON ? 3 : 0)
                    .longValueExact());
        }
        if (member.equals("Data")) {
            assertThat(value.isBinary()).isEqualTo(encoding == CBOR);
            return nodes.textNode(value.asText());
        }
        return member.endsWith("Iterator") || member.equals("NextToken") ? nodes.nullNode() : value;
    }
}
