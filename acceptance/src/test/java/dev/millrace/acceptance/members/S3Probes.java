package dev.millrace.acceptance.members;

import static dev.millrace.acceptance.harness.TestFirehose.processor;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static dev.millrace.acceptance.harness.TestFirehose.query;

import dev.millrace.acceptance.firehose.GlueTable;
import dev.millrace.acceptance.harness.Server;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/** The {@link Evidence} for what only the extended S3 destination has. Each processor and parameter counts as a member. */
record S3Probes(Probes probes, Server server) {
    private static final String CONVERSION = "DataFormatConversionConfiguration";
    private static final String PARTITIONED =
            "DynamicPartitioningConfiguration: {Enabled: true}, Prefix: '!{partitionKeyFromQuery:k}/', ErrorOutputPrefix: 'errors/', ";

    void add() {
        probes.addBackup();
        probes.applied("FileExtension", "", "FileExtension: '.json'");
        probes.applied(
                "CustomTimeZone",
                "Prefix: '!{timestamp:XXX}', ErrorOutputPrefix: 'errors/'",
                "CustomTimeZone: 'Asia/Tokyo'");
        probes.refused(
                "DynamicPartitioningConfiguration.Enabled",
                PARTITIONED + processors(query("{k}")),
                "DynamicPartitioningConfiguration: {Enabled: false}");
        probes.applied(
                "DynamicPartitioningConfiguration.RetryOptions.DurationInSeconds",
                PARTITIONED.replace("Prefix: '!", "Prefix: 'denied/!") + processors(query("{k}")),
                "DynamicPartitioningConfiguration: {RetryOptions: {DurationInSeconds: 0}}");
        addProcessors();
        addConversion(GlueTable.create(server, "s string", "a_b int", "t timestamp"));
    }

    private void addProcessors() {
        String unzip = processor("Decompression");
        String byKey = PARTITIONED + processors(query("{k}"));
        UnaryOperator<String> splitAt = delimiter -> processors(
                query("{k}"), processor("RecordDeAggregation", "SubRecordType", "DELIMITED", "Delimiter", delimiter));
        UnaryOperator<String> extracting =
                flag -> processors(unzip, processor("CloudWatchLogProcessing", "DataMessageExtraction", flag));
        BinaryOperator<String> buffering = (size, seconds) ->
                processors(Probes.lambda("one", "BufferSizeInMBs", size, "BufferIntervalInSeconds", seconds));
        probes.applied("Decompression", "", processors(unzip), RequestRecorder.Load.LOGS);
        probes.applied(
                "CloudWatchLogProcessing", processors(unzip), extracting.apply("true"), RequestRecorder.Load.LOGS);
        probes.applied(
                "DataMessageExtraction",
                extracting.apply("true"),
                extracting.apply("false"),
                RequestRecorder.Load.LOGS);
        probes.applied("AppendDelimiterToRecord", "", processors(processor("AppendDelimiterToRecord")));
        probes.applied("RecordDeAggregation", byKey, splitAt.apply("fA=="));
        probes.applied("Delimiter", PARTITIONED + splitAt.apply("fA=="), splitAt.apply("Cg=="));
        probes.applied(
                "SubRecordType",
                PARTITIONED + splitAt.apply("fA=="),
                processors(query("{k}"), processor("RecordDeAggregation", "SubRecordType", "JSON")));
        probes.applied("MetadataExtraction", byKey, processors(query("{k: .s}")));
        probes.applied("MetadataExtractionQuery", byKey, processors(query("{k: .s}")));
        probes.refused(
                "JsonParsingEngine",
                byKey,
                processors(processor(
                        "MetadataExtraction", "MetadataExtractionQuery", "{k}", "JsonParsingEngine", "JQ-1.7")));
        probes.refused(
                "Processors.CompressionFormat", "", processors(processor("Decompression", "CompressionFormat", "ZIP")));
        probes.applied("Lambda", "", processors(Probes.lambda("one")));
        probes.applied("LambdaArn", processors(Probes.lambda("one")), processors(Probes.lambda("two")));
        probes.applied(
                "NumberOfRetries",
                processors(Probes.lambda("broken", "NumberOfRetries", "0")),
                processors(Probes.lambda("broken", "NumberOfRetries", "3")));
        probes.applied(
                "BufferSizeInMBs",
                buffering.apply("3", "60"),
                buffering.apply("0.5", "60"),
                RequestRecorder.Load.LARGE);
        probes.applied("BufferIntervalInSeconds", buffering.apply("3", "60"), buffering.apply("3", "10"));
    }

    private void addConversion(GlueTable table) {
        table.update("s string", "a_b int", "t timestamp", "k int");
        probes.applied(CONVERSION + ".Enabled", table.conversion(), CONVERSION + ": {Enabled: false}");
        probes.applied(
                CONVERSION + ".SchemaConfiguration.VersionId",
                table.conversion(),
                CONVERSION + ": {SchemaConfiguration: {VersionId: '0'}}");
        Map.of("CatalogId", "111111111111", "DatabaseName", "other", "TableName", "other", "Region", "eu-west-1")
                .forEach((member, value) -> probes.refused(
                        CONVERSION + ".SchemaConfiguration." + member,
                        table.conversion(),
                        CONVERSION + ": {SchemaConfiguration: {" + member + ": '" + value + "'}}"));
        for (String option : List.of(
                "OpenXJsonSerDe ConvertDotsInJsonKeysToUnderscores: true",
                "OpenXJsonSerDe CaseInsensitive: false",
                "OpenXJsonSerDe ColumnToJsonKeyMappings: {k: 'other'}",
                "HiveJsonSerDe TimestampFormats: ['millis']")) {
            String[] parts = option.split(" ", 2);
            probes.applied(
                    CONVERSION + ".InputFormatConfiguration.Deserializer." + parts[0] + "." + nameOf(parts[1]),
                    table.conversion(parts[0] + ": {}", GlueTable.PARQUET),
                    table.conversion(parts[0] + ": {" + parts[1] + "}", GlueTable.PARQUET));
        }
        addOptions(
                table,
                "ParquetSerDe",
                "",
                RequestRecorder.Load.FEW,
                "Compression: 'GZIP'",
                "EnableDictionaryCompression: true",
                "WriterVersion: 'V2'");
        addOptions(table, "ParquetSerDe", "", RequestRecorder.Load.LARGE, "PageSizeBytes: 65536");
        addOptions(
                table,
                "ParquetSerDe",
                "Compression: 'UNCOMPRESSED', BlockSizeBytes: 67108864",
                RequestRecorder.Load.BULK,
                "BlockSizeBytes: 134217728",
                "MaxPaddingBytes: 8388608");
        addOptions(
                table,
                "OrcSerDe",
                "",
                RequestRecorder.Load.FEW,
                "Compression: 'ZLIB'",
                "RowIndexStride: 1000",
                "FormatVersion: 'V0_11'",
                "DictionaryKeyThreshold: 0.0",
                "BloomFilterColumns: ['s']");
        addOptions(
                table,
                "OrcSerDe",
                "BloomFilterColumns: ['s']",
                RequestRecorder.Load.FEW,
                "BloomFilterFalsePositiveProbability: 0.5");
        addOptions(
                table,
                "OrcSerDe",
                "Compression: 'NONE', StripeSizeBytes: 25000000, BlockSizeBytes: 67108864, EnablePadding: true, PaddingTolerance: 1.0",
                RequestRecorder.Load.BULK,
                "StripeSizeBytes: 8388608",
                "BlockSizeBytes: 134217728",
                "EnablePadding: false",
                "PaddingTolerance: 0.0");
    }

    private void addOptions(
            GlueTable table, String serializer, String base, RequestRecorder.Load load, String... options) {
        for (String option : options) {
            probes.applied(
                    CONVERSION + ".OutputFormatConfiguration.Serializer." + serializer + "." + nameOf(option),
                    table.conversion(GlueTable.OPEN_X, serializer + ": {" + base + "}"),
                    table.conversion(GlueTable.OPEN_X, serializer + ": {" + option + "}"),
                    load);
        }
    }

    private static String nameOf(String member) {
        return member.substring(0, member.indexOf(':'));
    }
}
