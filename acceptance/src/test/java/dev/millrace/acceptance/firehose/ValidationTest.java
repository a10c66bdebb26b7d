package dev.millrace.acceptance.firehose;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static dev.millrace.acceptance.harness.Refusals.assertViolates;
import static dev.millrace.acceptance.harness.TestFirehose.processor;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static dev.millrace.acceptance.harness.TestFirehose.query;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ValidationTest {
    private static final String LAMBDA = "arn:aws:lambda:us-east-1:000000000000:function:f";
    private static final String PARTITIONED = "DynamicPartitioningConfiguration: {Enabled: true}, ";
    private static final String BY_KEY = PARTITIONED + "Prefix: '!{partitionKeyFromQuery:k}/', ";

    private final Lakehouse house = Lakehouse.Kind.LOCAL_BUCKETS.get();

    static Stream<Arguments> mistakes() {
        GlueTable table = GlueTable.create(Server.shared(), "id int");
        BinaryOperator<String> converting = (changes, more) -> "DataFormatConversionConfiguration: "
                + Json.merged(
                        json("{" + table.conversion() + "}").get("DataFormatConversionConfiguration"),
                        json("{" + changes + "}"))
                + more;
        return Stream.of(
                arguments("BufferingHints: {SizeInMBs: 1}", "both SizeInMBs and IntervalInSeconds"),
                arguments("EncryptionConfiguration: {}", "exactly one of NoEncryptionConfig"),
                arguments("CustomTimeZone: 'Mars/Olympus'", "CustomTimeZone must be UTC or a name"),
                arguments("S3BackupMode: 'Enabled'", "S3BackupConfiguration is required"),
                arguments(
                        TestFirehose.BACKUP.replace("}", ", BufferingHints: {SizeInMBs: 1, IntervalInSeconds: 0}}"),
                        "at least 60 seconds in S3BackupConfiguration"),
                arguments("Prefix: '!{timestamp:yyyy'", "not closed"),
                arguments("Prefix: '!{timestamp:bad}'", "Unknown pattern letter"),
                arguments("Prefix: '!{firehose:other}'", "invalid expression !{firehose:other}"),
                arguments("Prefix: '!{firehose:error-output-type}'", "must not contain any occurrence"),
                arguments(
                        "Prefix: '!{timestamp:yyyy}', ErrorOutputPrefix: null",
                        "ErrorOutputPrefix cannot be null or empty when Prefix contains expressions"),
                arguments(
                        "ErrorOutputPrefix: '!{timestamp:yyyy}'",
                        "must contain at least one occurrence of !{firehose:error-output-type}"),
                arguments(
                        "ErrorOutputPrefix: '!{partitionKeyFromQuery:k}'",
                        "can't be part of an error prefix expression"),
                arguments("Prefix: '" + "abcd/".repeat(103) + "'", "at most 512 characters"),
                arguments("Prefix: '../up/'", "'.' or '..'"),
                arguments("ErrorOutputPrefix: '/rooted/'", "ErrorOutputPrefix gives keys such as"),
                arguments(processors(), "A maximum of 5 and a minimum of 1 processor"),
                arguments(processors(processor("Lambda")), "LambdaArn is required when Lambda processor is used."),
                arguments(processors(processor("Lambda", "LambdaArn", "f")), "Invalid lambda ARN."),
                arguments(
                        processors(processor("Lambda", "LambdaArn", LAMBDA, "LambdaArn", LAMBDA)),
                        "Duplicate ProcessorParameter"),
                arguments(
                        processors(processor("Lambda", "LambdaArn", LAMBDA), processor("Lambda", "LambdaArn", LAMBDA)),
                        "Cannot have more than 1 Lambda processor."),
                arguments(
                        processors(processor("Lambda", "LambdaArn", LAMBDA, "BufferSizeInMBs", "1")),
                        "Both BufferSizeInMBs and BufferIntervalInSeconds"),
                arguments(
                        processors(processor(
                                "Lambda", "LambdaArn", LAMBDA, "BufferSizeInMBs", "4", "BufferIntervalInSeconds", "1")),
                        "from 0.2 to 3"),
                arguments(
                        processors(processor("Lambda", "LambdaArn", LAMBDA, "NumberOfRetries", "301")),
                        "from 0 to 300"),
                arguments(
                        processors(processor("Lambda", "LambdaArn", LAMBDA, "Delimiter", "Cg==")),
                        "Delimiter is not a parameter of the Lambda processor"),
                arguments(processors(processor("Decompression", "CompressionFormat", "ZIP")), "must be GZIP"),
                arguments(
                        processors(processor("CloudWatchLogProcessing", "DataMessageExtraction", "true")),
                        "together with the Decompression processor"),
                arguments(processors(query("{k: .k}")), "only be used when Dynamic Partitioning is enabled"),
                arguments(
                        processors(processor("RecordDeAggregation", "SubRecordType", "JSON")),
                        "only be used when Dynamic Partitioning is enabled"),
                arguments(
                        "Prefix: '!{partitionKeyFromQuery:k}/'",
                        "can only be part of a prefix expression when Dynamic Partitioning is enabled."),
                arguments(
                        BY_KEY + "BufferingHints: {SizeInMBs: 63, IntervalInSeconds: 60}",
                        "at least 64 when Dynamic Partitioning is enabled."),
                arguments(
                        BY_KEY + "BufferingHints: {SizeInMBs: 64, IntervalInSeconds: 59}",
                        "at least 60 seconds when Dynamic Partitioning is enabled."),
                arguments(
                        BY_KEY + "ProcessingConfiguration: {Processors: [" + query("{k: .k}") + "]}",
                        "Processing Configuration is not enabled"),
                arguments(
                        PARTITIONED + processors(query("{k: .k}")),
                        "S3 Prefix should contain Dynamic Partitioning namespaces"),
                arguments(
                        BY_KEY + processors(processor("Lambda", "LambdaArn", LAMBDA)),
                        "MetadataExtraction processor should be present"),
                arguments(
                        PARTITIONED + "Prefix: '!{partitionKeyFromLambda:k}/', " + processors(query("{k: .k}")),
                        "Lambda should be present"),
                arguments(
                        BY_KEY + processors(query("{k: .k, \"other\": (.a, .b)}")),
                        "can't contain keys that are not present in the S3 Prefix"),
                arguments(BY_KEY + processors(query("{k: .k |}")), "not a valid jq 1.6 program"),
                arguments(
                        BY_KEY
                                + processors(
                                        query("{k: .k}"),
                                        processor(
                                                "RecordDeAggregation", "SubRecordType", "DELIMITED", "Delimiter", "#")),
                        "must be in base64"),
                arguments(converting.apply("", ", CompressionFormat: 'GZIP'"), "must be set to UNCOMPRESSED"),
                arguments(
                        converting.apply("", ", BufferingHints: {SizeInMBs: 63, IntervalInSeconds: 0}"),
                        "at least 64 when data format conversion is enabled."),
                arguments(
                        converting.apply("InputFormatConfiguration: null, SchemaConfiguration: null", ""),
                        "InputFormatConfiguration must not be null"),
                arguments(
                        converting.apply("OutputFormatConfiguration: {Serializer: null}", ""),
                        "Serializer must not be null"),
                arguments(
                        table.conversion("OpenXJsonSerDe: {}, HiveJsonSerDe: {}", GlueTable.PARQUET),
                        "More than one deserializer specified."),
                arguments(
                        converting.apply("SchemaConfiguration: {RoleARN: null}", ""),
                        "SchemaConfiguration.RoleArn must not be null or empty"),
                arguments(converting.apply("SchemaConfiguration: {TableName: 'absent'}", ""), "Table absent not found"),
                arguments(converting.apply("SchemaConfiguration: {VersionId: '9'}", ""), "Version not found"),
                arguments(converting.apply("SchemaConfiguration: {Region: 'eu-west-1'}", ""), "not found"),
                arguments(
                        converting.apply("SchemaConfiguration: {CatalogId: '111111111111'}", ""), "another account's"),
                arguments(
                        table.conversion("HiveJsonSerDe: {TimestampFormats: ['bad']}", GlueTable.PARQUET),
                        "Illegal pattern component"),
                arguments(
                        table.conversion("HiveJsonSerDe: {TimestampFormats: ['HH zzzz']}", GlueTable.PARQUET),
                        "Times cannot be read by the format"),
                arguments(
                        table.conversion(GlueTable.OPEN_X, "OrcSerDe: {BloomFilterColumns: ['absent']}"),
                        "names absent, which is not a column"),
                arguments(
                        GlueTable.create(Server.shared(), "u uniontype<int,string>")
                                .conversion(),
                        "uniontype is not a type that JSON can be converted to"),
                arguments(
                        GlueTable.create(Server.shared(), "s struct<a:int").conversion(),
                        "column s is invalid: Expected '>' at character 13"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("mistakes")
    void aMistakeInTheDestinationIsNamed(String members, String complaint) {
        TestFirehose hose = TestFirehose.named(house);

        assertInvalid(() -> hose.submit(TestFirehose.s3(members))).contains(complaint);
        assertNotFound(hose::describe);
    }

    @ParameterizedTest(name = "{1}")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            S3DestinationConfiguration: {RoleARN: 'arn:aws:iam::000000000000:role/r', BucketARN: 'arn:aws:s3:::b'} | Exactly one destination configuration
            DeliveryStreamType: 'KinesisStreamAsSource' | KinesisStreamSourceConfiguration is required
            DeliveryStreamType: 'DatabaseAsSource'      | not supported
            KinesisStreamSourceConfiguration: {RoleARN: 'arn:aws:iam::000000000000:role/r', KinesisStreamARN: 'arn:aws:kinesis:us-east-1:000000000000:stream/s'} | cannot be given when DeliveryStreamType is DirectPut
            DeliveryStreamType: 'KinesisStreamAsSource', KinesisStreamSourceConfiguration: {RoleARN: 'arn:aws:iam::000000000000:role/r', KinesisStreamARN: 'arn:aws:kinesis:us-east-1:000000000000:stream/absent'} | Stream absent under account
            """)
    void aMistakeInTheRequestIsNamed(String members, String complaint) {
        assertInvalid(() -> TestFirehose.named(house).submit(TestFirehose.s3("") + ", " + members))
                .contains(complaint);
    }

    @Test
    void aBreachOfTheModelQuotesNoValue() {
        assertViolates(
                "Value at 'extendedS3DestinationConfiguration.compressionFormat'",
                "satisfy enum value set: [GZIP, HADOOP_SNAPPY, Snappy, UNCOMPRESSED, ZIP]",
                () -> TestFirehose.named(house).submit(TestFirehose.s3("CompressionFormat: 'LZ4'")));
    }
}
