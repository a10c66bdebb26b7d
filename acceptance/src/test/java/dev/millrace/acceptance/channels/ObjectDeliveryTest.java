package dev.millrace.acceptance.channels;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.luben.zstd.ZstdInputStream;
import dev.millrace.acceptance.harness.Aggregates;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.EachObjectStore;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.kinesis.model.PutRecordResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;

@ParameterizedClass
@EachObjectStore
@Tag("store")
class ObjectDeliveryTest {
    private final Lakehouse house;
    private final TestStream stream;
    private final ChannelRequest request;

    ObjectDeliveryTest(Lakehouse.Kind kind) {
        house = kind.get();
        stream = TestStream.createOnDemand(house.server().kinesis());
        request = ChannelRequest.toObjects(stream);
    }

    @Test
    void theRecordsOfAllShardsSinceActivationMakeOneObject() {
        stream.put("\"before\"");
        try (TestChannel channel = request.create(house)) {
            List<String> texts =
                    IntStream.range(0, 100).mapToObj(Integer::toString).toList();
            PutRecordsResponse written = stream.putAll(texts.stream()
                    .map(text -> TestStream.entry(text, text.getBytes(UTF_8)))
                    .toList());
            channel.flush();
            channel.flush();

            assertThat(written.records().stream()
                            .map(PutRecordsResultEntry::shardId)
                            .distinct())
                    .hasSize(4);
            assertThat(channel.objectKeys()).hasSize(1);
            assertThat(channel.lines()).containsExactlyInAnyOrderElementsOf(texts);
            assertThat(channel.deadLetters()).isEmpty();
        }
    }

    @Test
    void jsonIsKeptAsItCameAndTheRestIsReportedWithoutItsPayload() {
        try (TestChannel channel = request.create(house)) {
            stream.put("{ \"a\" : 1.50 }");
            PutRecordResponse bad = stream.put("{\"secret\": hunter2}");
            Stream.of("", "1 2", "[".repeat(100_000), "[2]\r\n").forEach(stream::put);
            channel.flush();

            assertThat(house.read(channel.objectKeys().get(0))).asString(UTF_8).isEqualTo("{ \"a\" : 1.50 }\n[2]\r\n");
            assertThat(channel.errors())
                    .hasSize(4)
                    .allMatch(error -> error.startsWith("DESERIALIZATION_ERROR The record "));
            JsonNode letter = channel.deadLetters().get(0);
            assertThat(Stream.of("channelArn", "streamArn", "shardId", "sequenceNumber", "partitionKey")
                            .map(member -> letter.get(member).asText()))
                    .containsExactly(channel.arn(), stream.arn(), bad.shardId(), bad.sequenceNumber(), "key");
            assertThat(letter.toString()).doesNotContain("secret", "hunter2", "subSequenceNumber");
            assertThat(house.keys(Lakehouse.BUCKET, request.name + "/dead/"))
                    .singleElement()
                    .asString()
                    .matches(".*/dead/DESERIALIZATION_ERROR/\\d{4}/\\d\\d/\\d\\d/\\d\\d/" + request.name
                            + "-[-0-9a-f]{36}\\.json");
        }
    }

    @Test
    void stringsMustBeUtf8AndAggregatesAreUnpacked() throws IOException {
        request.records.recordFormatType("STRING");
        try (TestChannel channel = request.create(house)) {
            byte[] latin1 = "café".getBytes(ISO_8859_1);
            stream.putAll(List.of(
                    TestStream.entry("k", "één".getBytes(UTF_8)),
                    TestStream.entry("k", new byte[0]),
                    TestStream.entry("k", Aggregates.of("a".getBytes(UTF_8), latin1, "b\n".getBytes(UTF_8)))));
            channel.flush();

            assertThat(channel.lines()).containsExactly("één", "", "a", "b");
            JsonNode letter = channel.deadLetters().get(0);
            assertThat(letter.get("partitionKey").asText() + " " + letter.get("subSequenceNumber"))
                    .isEqualTo("user-1 1");
        }
    }

    @Test
    void bytesAreJoinedUntouchedEvenWhenTheyNeedSeveralParts() throws IOException {
        request.records.recordFormatType("BYTE_ARRAY");
        try (TestChannel channel = request.create(house)) {
            ByteArrayOutputStream all = new ByteArrayOutputStream();
            Random random = new Random(1);
            for (int count = 0; count < 20; count++) {
                byte[] data = new byte[1_000_000];
                random.nextBytes(data);
                byte[] record = count == 0 ? Aggregates.of(data) : data;
                stream.putAll(List.of(TestStream.entry("k", record)));
                all.write(record);
            }
            channel.flush();

            assertThat(channel.objectKeys()).hasSize(1);
            assertThat(Arrays.mismatch(house.read(channel.objectKeys().get(0)), all.toByteArray()))
                    .isEqualTo(-1);
        }
    }

    @ParameterizedTest
    @CsvSource({"GZIP, !{extension}, .gz", "ZSTD, !{extension}, .zst", "GZIP, !{extension:.json.gz}, .json.gz"})
    void objectsAreCompressedAndNamedByTheTemplate(String compression, String variable, String extension)
            throws IOException {
        request.storage
                .compressionType(compression)
                .outputKeyTemplate(
                        "!{channel-name}/objects/s=!{stream-name}/!{channel-id}/!{yyyy}-!{yy}-!{MM}-!{dd}(!{HH}!{mm})"
                                + variable);
        try (TestChannel channel = request.create(house)) {
            stream.put("1");
            stream.put("2");
            channel.flush();

            String time = "%tY-%<ty-%<tm-%<td(%<tH%<tM)"
                    .formatted(stream.readAll()
                            .get(0)
                            .approximateArrivalTimestamp()
                            .atOffset(ZoneOffset.UTC));
            String key = channel.objectKeys().get(0);
            assertThat(key)
                    .startsWith(request.name + "/objects/s=" + stream.name() + "/"
                            + channel.describe().channelId() + "/" + time)
                    .matches(".*\\)-[-0-9a-f]{36}" + Pattern.quote(extension));
            InputStream stored = new ByteArrayInputStream(house.read(key));
            assertThat(compression.equals("GZIP") ? new GZIPInputStream(stored) : new ZstdInputStream(stored))
                    .hasContent("1\n2\n");
        }
    }

    @Test
    void aBatchOfNothingButBadRecordsMakesNoObject() {
        try (TestChannel channel =
                request.with(changed -> changed.storage.compressionType("GZIP")).create(house)) {
            stream.put("bad");
            channel.flush();

            assertThat(channel.objectKeys()).isEmpty();
            assertThat(channel.errors()).hasSize(1);
        }
    }

    @Test
    void aKeysRecordsKeepTheirOrderAcrossReshards() {
        TestStream resharded = TestStream.createOnDemand(house.server().kinesisInNewRegion());
        ChannelRequest inRegion = ChannelRequest.toObjects(resharded);
        String arn = resharded
                .kinesis()
                .createChannel(inRegion.build())
                .channelDescription()
                .channelARN();
        TestChannel channel = new TestChannel(house, arn, inRegion.name);
        channel.flush();
        List<String> texts = new ArrayList<>();
        for (int shards : new int[] {5, 9, 6, 4}) {
            texts.add(Integer.toString(shards));
            resharded.put(Integer.toString(shards));
            resharded.warmTo(shards);
        }
        channel.flush();

        assertThat(resharded.shards()).hasSizeGreaterThan(10);
        assertThat(channel.lines()).isEqualTo(texts);
    }
}
