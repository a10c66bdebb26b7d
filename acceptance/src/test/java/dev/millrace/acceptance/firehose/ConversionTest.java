package dev.millrace.acceptance.firehose;

import static dev.millrace.acceptance.harness.Json.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConversionTest {
    private static final String[] EVERY_TYPE = {
        "flag boolean",
        "tiny tinyint",
        "small smallint",
        "whole int",
        "big bigint",
        "single float",
        "real double",
        "money decimal(10, 2)",
        "huge decimal(38,10)",
        "text string",
        "fixed char(3)",
        "bounded varchar(2)",
        "bytes binary",
        "day date",
        "at timestamp",
        "list array<array<int>>",
        "pairs map<string,struct<n:int>>",
        "nested struct<a:string,b:array<date>>"
    };
    private static final String FULL = """
            {"flag": true, "tiny": -128, "small": 32767, "whole": -7, "big": 9007199254740993, "single": 1.5, "real": 0.1, "money": -12.345,
             "huge": 1234567890123456789012345678.0123456789, "text": "é😀", "fixed": "abcd", "bounded": "😀yz", "bytes": "AAH/", "day": "1500-03-01",
             "at": "2026-03-01 10:20:30.123456", "list": [[1, null], [], null], "pairs": {"k": {"n": 1}, "e": {}}, "nested": {"a": 5, "b": ["2026-01-02"]}}""";
    private static final String READ_BACK = """
            {flag: true, tiny: -128, small: 32767, whole: -7, big: 9007199254740993, single: 1.5, real: 0.1, money: '-12.35',
             huge: '1234567890123456789012345678.0123456789', text: 'é😀', fixed: 'abc', bounded: '😀y', bytes: '0001ff', day: '1500-03-01',
             at: '2026-03-01T10:20:30.123456', list: [[1, null], [], null], pairs: {k: {n: 1}, e: {n: null}}, nested: {a: '5', b: ['2026-01-02']}}""";

    private final Lakehouse house = Lakehouse.Kind.LOCAL_BUCKETS.get();

    @Tag("integration")
    @ParameterizedTest
    @CsvSource({
        "LOCAL_BUCKETS, OpenXJsonSerDe, ParquetSerDe, parquet_in_duckdb, .parquet",
        "LOCAL_BUCKETS, HiveJsonSerDe, OrcSerDe, orc_in_pyarrow, .orc",
        "SEAWEEDFS, HiveJsonSerDe, ParquetSerDe, parquet_in_pyarrow, .parquet",
        "SEAWEEDFS, OpenXJsonSerDe, OrcSerDe, orc_in_pyarrow, .orc"
    })
    void everyHiveTypeIsReadBackByAnotherProgram(
            Lakehouse.Kind kind, String deserializer, String serializer, String reader, String extension) {
        GlueTable table = GlueTable.create(kind.get().server(), EVERY_TYPE);
        try (TestFirehose hose =
                TestFirehose.toS3(kind.get(), table.conversion(deserializer + ": {}", serializer + ": {}"))) {
            String[] records = new String[300];
            Arrays.fill(records, FULL + "{\"unknown\": [1], \"flag\": null}");

            JsonNode rows = hose.put(records).flush().open(reader, "data");

            assertThat(hose.keys("")).singleElement().asString().endsWith(extension);
            assertThat(rows).hasSize(600);
            assertThat(List.of(rows.get(0), rows.get(598))).containsOnly(json(READ_BACK));
            assertThat(rows.get(599)).hasSize(EVERY_TYPE.length).allMatch(JsonNode::isNull);
        }
    }

    @Test
    void aRecordThatDoesNotFitFailsAloneInAwsFormat() {
        GlueTable table = GlueTable.create(house.server(), "id int");
        try (TestFirehose hose = TestFirehose.toS3(house, table.conversion())) {
            hose.put(
                            "{\"id\": 1}",
                            "{\"id\": 2}{\"id\": \"x\"}",
                            "{\"id\"",
                            "",
                            "[{\"id\": 3}]",
                            "\ufeff{\"ID\": \"4\"}\r\n\r\n")
                    .flush();

            assertThat(hose.rows("data")).isEqualTo(json("[{id: 1}, {id: 4}]"));
            assertThat(hose.failures("format-conversion-failed"))
                    .map(failure -> failure.replace("DataFormatConversion.", ""))
                    .containsExactly(
                            "{\"id\": 2}{\"id\": \"x\"} MalformedData",
                            "{\"id\" ParseError",
                            " MalformedData",
                            "[{\"id\": 3}] MalformedData");
            JsonNode error = hose.errors("").get(0);
            assertThat(error.fieldNames())
                    .toIterable()
                    .containsExactly(
                            "attemptsMade",
                            "arrivalTimestamp",
                            "lastErrorCode",
                            "lastErrorMessage",
                            "attemptEndingTimestamp",
                            "rawData",
                            "sequenceNumber",
                            "subSequenceNumber",
                            "dataCatalogTable");
            assertThat(error.get("dataCatalogTable"))
                    .isEqualTo(json(
                            "{catalogId: '%s', databaseName: '%s', tableName: '%2$s', region: 'us-east-1', versionId: '0', catalogArn: 'arn:aws:glue:us-east-1:%1$s:catalog'}"
                                    .formatted(Server.ACCOUNT, table.name())));
        }
    }

    @Test
    void aRecordThatConversionWouldChangeGoesToTheErrorOutput() {
        GlueTable table = GlueTable.create(house.server(), "sku string", "at timestamp");
        try (TestFirehose hose = TestFirehose.toS3(house, table.conversion())) {
            hose.put(
                            "{\"sku\": \"a\"}",
                            "{\"op\": \"c\", \"after\": {\"sku\": \"b\"}}",
                            "{\"sku\": \"\\ud83d\"}",
                            "{\"at\": 157766400000}")
                    .flush();

            assertThat(hose.rows("data")).isEqualTo(json("[{sku: 'a', at: null}]"));
            assertThat(hose.errors(""))
                    .map(error ->
                            error.get("lastErrorMessage").asText().replace("Data does not match the schema: ", ""))
                    .containsExactly(
                            "no member of the record matches a column",
                            "sku holds half of a surrogate pair",
                            "at looks like milliseconds since 1970, but is read as seconds");
        }
    }

    @Test
    void theLatestVersionFollowsTheTableAndANumberedOneDoesNot() {
        GlueTable table = GlueTable.create(house.server(), "a int");
        try (TestFirehose latest = TestFirehose.toS3(house, table.conversion());
                TestFirehose pinned = TestFirehose.toS3(
                        house, table.conversion().replace("TableName:", "VersionId: '0', TableName:"))) {
            table.update("a int", "b int");

            assertThat(latest.putJson("{a: 1, b: 2}").flush().rows("data")).isEqualTo(json("[{a: 1, b: 2}]"));
            assertThat(pinned.putJson("{a: 1, b: 2}").flush().rows("data")).isEqualTo(json("[{a: 1}]"));

            table.glue().deleteDatabase(request -> request.name(table.name()));
            assertThat(latest.putJson("{a: 3}").flush().failures(""))
                    .containsExactly("{\"a\":3} DataFormatConversion.EntityNotFound");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            AVRO | {type: 'record', name: 'r', fields: [{name: 'n', type: 'long'}, {name: 'tags', type: ['null', {type: 'array', items: 'string'}]}, {name: 'day', type: 'string'}]}
            JSON | {type: 'object', properties: {n: {type: 'integer'}, tags: {type: 'array', items: {type: 'string'}}, day: {type: 'string'}}}
            """)
    void columnsMayComeFromTheRegistryAndPartitionKeysStayOutOfTheFile(String format, String definition) {
        GlueTable table = GlueTable.create(house.server());
        referToSchema(table, format, definition);

        try (TestFirehose hose = TestFirehose.toS3(house, table.conversion())) {
            assertThat(hose.putJson("{n: 1, tags: ['a'], day: 'x'}").flush().rows("data"))
                    .isEqualTo(json("[{n: 1, tags: ['a']}]"));
        }
    }

    @Test
    void aSchemaThatRoundsDecimalsIsRefusedButStopsNoStreamThatRuns() {
        GlueTable table = GlueTable.create(house.server(), "price double");
        try (TestFirehose hose = TestFirehose.toS3(house, table.conversion())) {
            referToSchema(table, "JSON", "{type: 'object', properties: {price: {type: 'number', multipleOf: '0.01'}}}");

            assertThat(hose.putJson("{price: 1.25}").flush().errors("")).isEmpty();
            assertThat(hose.rows("data")).isEqualTo(json("[{price: 1.25}]"));
            assertThat(house.server().log()).contains(hose.arn() + " writes a column as a double");
            assertThatThrownBy(() -> hose.updateS3("Prefix: 'other/'"))
                    .hasMessageContaining("$.price has the keyword multipleOf");
            assertThatThrownBy(() -> TestFirehose.toS3(house, table.conversion()))
                    .hasMessageContaining("$.price has the keyword multipleOf");
        }
    }

    @Tag("integration")
    @Test
    void parquetHasHivesNamesAndTheOptionsThatWereAskedFor() {
        GlueTable table = GlueTable.create(house.server(), "s string", "l array<int>", "m map<int,int>");
        try (TestFirehose usual = TestFirehose.toS3(house, table.conversion());
                TestFirehose chosen = TestFirehose.toS3(
                        house,
                        table.conversion(
                                GlueTable.OPEN_X,
                                "ParquetSerDe: {Compression: 'GZIP', EnableDictionaryCompression: true, WriterVersion: 'V2'}"))) {
            Stream.of(usual, chosen)
                    .forEach(hose -> hose.putJson(
                                    Collections.nCopies(100, "{s: 'same'}").toArray(String[]::new))
                            .flush());

            JsonNode footer = usual.open("parquet_footer", "data");
            assertThat(footer.get("paths"))
                    .isEqualTo(json("['s', 'l.bag.array_element', 'm.key_value.key', 'm.key_value.value']"));
            assertThat(footer.toString()).contains("SNAPPY").doesNotContain("DICTIONARY");
            assertThat(chosen.open("parquet_footer", "data").toString()).contains("GZIP", "RLE_DICTIONARY");
            assertThat(house.s3()
                            .headObject(request -> request.bucket(Lakehouse.BUCKET)
                                    .key(usual.keys("data").get(0)))
                            .contentEncoding())
                    .isEqualTo("hadoop-snappy");
        }
    }

    @Tag("integration")
    @Test
    void orcHasTheOptionsThatWereAskedFor() {
        GlueTable table = GlueTable.create(house.server(), "s string");
        try (TestFirehose usual = TestFirehose.toS3(house, table.conversion(GlueTable.OPEN_X, "OrcSerDe: {}"));
                TestFirehose chosen = TestFirehose.toS3(
                        house,
                        table.conversion(
                                GlueTable.OPEN_X,
                                "OrcSerDe: {Compression: 'ZLIB', FormatVersion: 'V0_11', RowIndexStride: 2000}"))) {
            Stream.of(usual, chosen).forEach(hose -> hose.putJson("{s: 'x'}").flush());

            assertThat(Json.merged(usual.open("orc_footer", "data"), json("{bytes: null}")))
                    .isEqualTo(json("{compression: 'SNAPPY', version: '0.12', stride: 10000, stripes: 1}"));
            assertThat(Json.merged(chosen.open("orc_footer", "data"), json("{bytes: null}")))
                    .isEqualTo(json("{compression: 'ZLIB', version: '0.11', stride: 2000, stripes: 1}"));
        }
    }

    private static void referToSchema(GlueTable table, String format, String definition) {
        String version = table.glue()
                .createSchema(request -> request.schemaName(table.name())
                        .dataFormat(format)
                        .compatibility("NONE")
                        .schemaDefinition(json(definition).toString()))
                .schemaVersionId();
        table.glue()
                .updateTable(request -> request.databaseName(table.name())
                        .tableInput(input -> input.name(table.name())
                                .partitionKeys(key -> key.name("day").type("string"))
                                .storageDescriptor(storage ->
                                        storage.schemaReference(reference -> reference.schemaVersionId(version)))));
    }
}
