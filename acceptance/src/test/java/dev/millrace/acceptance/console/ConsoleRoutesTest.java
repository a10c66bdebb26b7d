package dev.millrace.acceptance.console;

import static dev.millrace.acceptance.harness.TestStream.entry;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is behind the console's pages, where a browser would add nothing but time. */
class ConsoleRoutesTest {
    private final Server server = Server.shared();

    @Tag("store")
    @Test
    void pagesGiveEveryRecordOnceAndEachKeyInOrderThroughAReshard() {
        TestStream stream = TestStream.create(server.kinesis(), 2);
        for (int call = 0; call < 4; call++) {
            stream.putAll(IntStream.range(70 * call, 70 * call + 70)
                    .mapToObj(number ->
                            entry("key-" + number % 7, Integer.toString(number).getBytes(UTF_8)))
                    .toList());
            if (call == 1) {
                stream.scaleTo(4);
            }
        }

        List<Integer> seen = new ArrayList<>();
        JsonNode page = records(stream, "from=oldest").success();
        while (!page.get("records").isEmpty()) {
            page.get("records")
                    .forEach(record -> seen.add(record.at("/data/text").asInt()));
            assertThat(page.get("more").asBoolean()).isEqualTo(seen.size() < 280);
            page = records(stream, "cursor=" + page.get("cursor").asText()).success();
        }

        assertThat(seen).hasSize(280).doesNotHaveDuplicates();
        IntStream.range(0, 7)
                .forEach(key -> assertThat(seen.stream()
                                .filter(number -> number % 7 == key)
                                .toList())
                        .isSorted());
        assertThat(Metrics.of(server).with("stream", stream.name()).get("stream_outgoing_records_total"))
                .isZero();
    }

    @Test
    void thePagesAfterASequenceNumberKeepToItsShard() {
        TestStream stream = TestStream.create(server.kinesis(), 2);
        stream.put("other", request -> request.explicitHashKey("0"));
        String number = stream.put(
                        "linked",
                        request ->
                                request.explicitHashKey(BigInteger.TWO.pow(127).toString()))
                .sequenceNumber();
        String query = "region=us-east-1&stream=" + stream.name() + "&sequence=" + number;

        JsonNode first = server.raw().post("/_millrace/console/records", query).success();
        JsonNode next = server.raw()
                .post(
                        "/_millrace/console/records",
                        query + "&cursor=" + first.get("cursor").asText())
                .success();

        assertThat(first.get("records")).hasSize(1);
        assertThat(next.get("records")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "'', from is required",
        "from=yesterday, from is not valid",
        "cursor=1, cursor is not valid",
        "sequence=12, not from this stream",
        "from=oldest&shard=shardId-7, does not exist",
        "from=%zz, not URL-encoded"
    })
    void aBadQueryIsNamed(String query, String message) {
        RawClient.Reply reply = records(TestStream.create(server.kinesis(), 1), query);

        assertThat(reply.status() + reply.text()).startsWith("400").contains(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UNCOMPRESSED", "GZIP", "ZIP", "Snappy", "HADOOP_SNAPPY"})
    void firehosesErrorsAreOpenedInEveryCompression(String compression) {
        TestFunction function = TestFunction.transforming(text -> "result: 'ProcessingFailed'");
        try (TestFirehose hose = TestFirehose.toS3(
                Lakehouse.local(server),
                "CompressionFormat: '" + compression + "', " + TestFirehose.processors(function.asProcessor()))) {
            hose.put(IntStream.range(0, 60)
                            .mapToObj(number -> number + "x".repeat(2000))
                            .toArray(String[]::new))
                    .flush();
            String id = get("deliveries")
                    .get("deliveries")
                    .valueStream()
                    .filter(delivery -> delivery.get("name").asText().equals(hose.name()))
                    .findAny()
                    .orElseThrow()
                    .get("id")
                    .asText();
            JsonNode errors = get("deliveries?id=" + id).at("/deliveries/0/errors/0");

            JsonNode letters = get("letters?id=" + id + "&object="
                    + URLEncoder.encode(errors.get("place").asText(), UTF_8));

            assertThat(errors.get("records").asInt()).isEqualTo(60);
            assertThat(letters.get("letters")).hasSize(50);
            assertThat(letters.at("/letters/49/data/text").asText()).isEqualTo("49" + "x".repeat(2000));
            assertThat(letters.get("more").asBoolean()).isTrue();
        }
    }

    private JsonNode get(String path) {
        return server.raw().get("/_millrace/console/" + path).success();
    }

    private RawClient.Reply records(TestStream stream, String query) {
        return server.raw()
                .post("/_millrace/console/records", "region=us-east-1&stream=" + stream.name() + "&" + query);
    }
}
