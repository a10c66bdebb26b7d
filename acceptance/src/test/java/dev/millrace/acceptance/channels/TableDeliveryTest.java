package dev.millrace.acceptance.channels;

import static dev.millrace.acceptance.harness.ChannelRequest.EVENT_SCHEMA;
import static dev.millrace.acceptance.harness.ChannelRequest.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Aggregates;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.EachObjectStore;
import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Parquet;
import dev.millrace.acceptance.harness.RegistrySerializer;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ParameterizedClass
@EachObjectStore
class TableDeliveryTest {
    private static final String EVERY_TYPE = """
            {"type": "object", "required": ["id", "note"],
             "definitions": {"point": {"type": "object", "required": ["x"], "properties": {"x": {"type": "number"}, "y": {"type": "number"}}}},
             "properties": {
               "id": {"type": "integer"},
               "at": {"type": "string", "format": "date-time"},
               "Name with-odd chars": {"type": "string"},
               "note": {"type": ["string", "null"]},
               "level": {"enum": ["low", 2]},
               "day": {"type": "string", "format": "date"},
               "time": {"type": "string", "format": "time"},
               "uuid": {"type": "string", "format": "uuid"},
               "blob": {"type": "string", "contentEncoding": "base64"},
               "small": {"type": "integer", "maximum": 2147483647},
               "price": {"type": "number", "multipleOf": 0.001},
               "ratio": {"type": "number"},
               "flag": {"type": "boolean"},
               "where": {"$ref": "#/definitions/point"},
               "path": {"type": "array", "items": {"$ref": "#/definitions/point"}},
               "scores": {"type": "object", "additionalProperties": {"type": "array", "items": {"type": "integer"}}},
               "extra": {"type": "object"}}}""";

    private static final String FULL_RECORD = """
            {"id": 9007199254740993, "at": "2026-03-01T23:30:00.1234569-02:00", "Name with-odd chars": "\\u00e9\\ud83d\\ude00", "note": "n", "level": 2,
             "day": "1969-12-31", "time": "01:02:03.5+02:00", "uuid": "123E4567-e89b-12d3-a456-426614174000", "blob": "AP8Q",
             "small": -2147483648, "price": 12345678901234567890123456789012345.6, "ratio": 0.1, "flag": false,
             "where": {"x": 1.5}, "path": [{"x": 1.25, "y": 2.5}, null], "scores": {"a": [1, null, 3.0], "b": null},
             "extra": {"s": "text", "o": {"k": [1.50, true]}}, "unknown": {"is": "dropped"}}""";

    private static final String ROWS = """
            [{"id": 1, "at": "1969-12-31T23:59:59+00:00", "Name with-odd chars": null, "note": null, "level": null, "day": null, "time": null,
              "uuid": null, "blob": null, "small": null, "price": null, "ratio": null, "flag": null, "where": null, "path": null,
              "scores": null, "extra": null},
             {"id": 9007199254740993, "at": "2026-03-02T01:30:00.123456+00:00", "Name with-odd chars": "\\u00e9\\ud83d\\ude00", "note": "n", "level": "2",
              "day": "1969-12-31", "time": "23:02:03.500000", "uuid": "123e4567-e89b-12d3-a456-426614174000", "blob": "00ff10",
              "small": -2147483648, "price": "12345678901234567890123456789012345.600", "ratio": 0.1, "flag": false,
              "where": {"x": 1.5, "y": null}, "path": [{"x": 1.25, "y": 2.5}, null], "scores": {"a": [1, null, 3], "b": null},
              "extra": {"s": "text", "o": "{\\"k\\":[1.50,true]}"}}]""";

    private final Lakehouse house;
    private final TestStream stream;

    TableDeliveryTest(Lakehouse.Kind kind) {
        house = kind.get();
        stream = TestStream.createOnDemand(house.server().kinesis());
    }

    @Tag("integration")
    @Test
    void pyIcebergAndDuckDbReadTheRightValueOfEveryType() {
        try (TestChannel channel = request(EVERY_TYPE).create(house)) {
            stream.put(FULL_RECORD);
            stream.put(event(1, "1969-12-31T23:59:59Z"));
            channel.flush();

            assertThat(channel.errors()).isEmpty();
            // PyIceberg shows an absent list of structs as an empty one.
            assertThat(channel.engine("pyiceberg"))
                    .containsExactlyInAnyOrderElementsOf(Encoding.JSON.read(
                            ROWS.replace("\"path\": null", "\"path\": []").getBytes(UTF_8)));
            // Inside its files, Iceberg spells a name as Avro allows it.
            assertThat(channel.engine("parquet_in_duckdb"))
                    .containsExactlyInAnyOrderElementsOf(
                            Encoding.JSON.read(ROWS.replace("Name with-odd chars", "Name_x20with_x2Dodd_x20chars")
                                    .getBytes(UTF_8)));
            assertThat(channel.metadata().get("format-version").asInt()).isEqualTo(2);
            assertThat(channel.tableFiles(".parquet"))
                    .map(key -> key.replaceAll(".*/data/|/[^/]*$", ""))
                    .containsExactly("at_hour=1969-12-31-23", "at_hour=2026-03-02-01");
        }
    }

    @ParameterizedTest
    @CsvSource({"ZSTD, ZSTD", "SNAPPY, SNAPPY", "NONE, UNCOMPRESSED"})
    void eachHourGetsOneFileInTheChosenCodecHoweverManyShardsFeedIt(String compression, String codec) {
        try (TestChannel channel = request(EVENT_SCHEMA)
                .with(request -> request.table.compressionType(compression))
                .create(house)) {
            stream.putAll(IntStream.range(0, 300)
                    .mapToObj(id -> TestStream.entry(
                            "key-" + id,
                            event(id, "2026-03-01T%02d:10:00Z".formatted(id % 7))
                                    .getBytes(UTF_8)))
                    .toList());
            channel.flush();

            assertThat(channel.tableFiles(".parquet")).hasSize(7);
            assertThat(channel.metadata().get("snapshots")).hasSize(1);
            assertThat(List.of(channel.total("records"), channel.total("data-files")))
                    .containsExactly(300L, 7L);
            assertThat(Parquet.codecs(channel.table().dataFiles()))
                    .map(JsonNode::asText)
                    .containsOnly(codec);
        }
    }

    @Test
    void badRecordsAreReportedAndHoldUpNoOther() {
        try (TestChannel channel = request(EVENT_SCHEMA).create(house)) {
            Stream.of(event(1), "{\"id\": 2}", event(3, "yesterday"), "\3\0framed", event(5))
                    .forEach(stream::put);
            channel.flush();

            assertThat(channel.ids()).containsExactly(1L, 5L);
            assertThat(channel.errors())
                    .satisfiesExactly(
                            error -> assertThat(error).startsWith("DESERIALIZATION_ERROR"),
                            error -> assertThat(error)
                                    .isEqualTo("MISSING_REQUIRED_FIELD $.at is required, and is absent or null"),
                            error -> assertThat(error)
                                    .isEqualTo("SCHEMA_MISMATCH $.at is not an RFC 3339 date-time with an offset"));
        }
    }

    @Tag("integration")
    @Test
    void deliveryGoesOnExactlyAfterAnotherEngineHasCompactedAndExpired() {
        try (TestChannel channel = request(EVENT_SCHEMA).create(house)) {
            for (int id = 1; id <= 3; id++) {
                stream.put(event(id));
                channel.flush();
            }
            stream.put(event(4));

            assertThat(channel.engine("compact").toString()).isEqualTo("{\"snapshots\":1,\"files\":1}");
            channel.flush();

            assertThat(channel.ids()).containsExactlyInAnyOrder(1L, 2L, 3L, 4L);
        }
    }

    @Test
    void recordsOfAwsSerializerArriveWhetherPlainCompressedOrAggregated() throws IOException {
        ChannelRequest request = request(EVENT_SCHEMA).with(changed -> changed.records.recordFormatType("GSR_JSON"));
        try (TestChannel channel = request.create(house);
                RegistrySerializer plain = new RegistrySerializer(house.server(), request.name, "NONE");
                RegistrySerializer zlib = new RegistrySerializer(house.server(), request.name, "ZLIB");
                RegistrySerializer foreign = new RegistrySerializer(house.server(), request.name + "-other", "NONE")) {
            String described = EVENT_SCHEMA.replaceFirst("\\{", "{\"title\": \"the same columns\", ");
            String evolved =
                    EVENT_SCHEMA.replace("\"properties\": {", "\"properties\": {\"more\": {\"type\": \"string\"}, ");
            byte[] compressed = zlib.serialize(EVENT_SCHEMA, event(2));
            Stream.of(
                            plain.serialize(EVENT_SCHEMA, event(1)),
                            compressed,
                            plain.serialize(described, event(3)),
                            Aggregates.of(
                                    plain.serialize(EVENT_SCHEMA, event(4)), zlib.serialize(EVENT_SCHEMA, event(5))),
                            plain.serialize(evolved, event(6)),
                            foreign.serialize(EVENT_SCHEMA, event(7)),
                            event(8).getBytes(UTF_8),
                            Arrays.copyOf(compressed, 25))
                    .forEach(record -> stream.putAll(List.of(TestStream.entry("k", record))));
            channel.flush();

            assertThat(compressed[1]).isEqualTo((byte) 5);
            assertThat(channel.ids()).containsExactly(1L, 2L, 3L, 4L, 5L);
            assertThat(channel.errors())
                    .map(error -> error.split(" ", 2)[0])
                    .containsExactly("DESERIALIZATION_ERROR", "INVALID_SCHEMA", "INVALID_SCHEMA", "SCHEMA_MISMATCH");
        }
    }

    private ChannelRequest request(String schema) {
        return ChannelRequest.toTable(house.server(), stream, schema);
    }
}
