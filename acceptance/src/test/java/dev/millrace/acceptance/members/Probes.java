package dev.millrace.acceptance.members;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.TestFirehose.processor;
import static dev.millrace.acceptance.harness.TestFirehose.processors;

import dev.millrace.acceptance.destinations.SnowflakeKey;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The {@link Evidence} for the members of one kind of destination, by the path of each. */
final class Probes {
    static final String PLACE = "RoleARN: '" + TestFirehose.ROLE + "', BucketARN: 'arn:aws:s3:::members-one'";

    private static final String KEY =
            "EncryptionConfiguration: {NoEncryptionConfig: null, KMSEncryptionConfig: {AWSKMSKeyARN: 'arn:aws:kms:us-east-1:000000000000:key/%s'}}";
    private static final String BUCKET = "S3Configuration: {" + PLACE + "}, RoleARN: '" + TestFirehose.ROLE + "', ";
    private static final String UNZIP = processors(processor("Decompression"));

    final Map<String, Evidence> byPath = new HashMap<>();

    /** The least that the destination needs. */
    final String required;

    Probes(String type, Server server) {
        required = switch (type) {
            case "S3", "ExtendedS3" -> PLACE;
            case "HttpEndpoint" -> BUCKET + "EndpointConfiguration: {Url: 'https://one.test'}";
            case "Splunk" ->
                "S3Configuration: {" + PLACE
                        + "}, HECEndpoint: 'https://one.test', HECEndpointType: 'Raw', HECToken: 'token'";
            case "Elasticsearch", "Amazonopensearchservice" ->
                BUCKET + "ClusterEndpoint: 'https://one.test', IndexName: 'one'";
            case "AmazonOpenSearchServerless" -> BUCKET + "CollectionEndpoint: 'https://one.test', IndexName: 'one'";
            case "Redshift" ->
                BUCKET + "ClusterJDBCURL: '" + RequestRecorder.CLUSTER
                        + "one', CopyCommand: {DataTableName: 't'}, Username: 'user', Password: 'password'";
            case "Snowflake" ->
                BUCKET
                        + "AccountUrl: 'https://one.snowflakecomputing.com', Database: 'd', Schema: 's', Table: 't', User: 'user', PrivateKey: '"
                        + SnowflakeKey.USUAL.privateKey() + "'";
            case "Iceberg" ->
                BUCKET
                        + "RetryOptions: {DurationInSeconds: 0}, CatalogConfiguration: {CatalogARN: 'arn:aws:glue:us-east-1:000000000000:catalog'}, DestinationTableConfigurationList: [{DestinationDatabaseName: 'd', DestinationTableName: 't'}]";
            default -> throw new AssertionError("No probes for " + type);
        };
        if (type.endsWith("S3")) {
            addBucket("", "", type.equals("S3") ? null : UNZIP);
        } else {
            addShared(type);
        }
        if (!type.equals("S3")) {
            applied("ProcessingConfiguration.Enabled", UNZIP, "ProcessingConfiguration: {Enabled: false}");
            applied("ProcessingConfiguration.Processors.Type", processors(lambda("one")), UNZIP);
            applied(
                    "ProcessingConfiguration.Processors.Parameters.ParameterName",
                    processors(lambda("broken", "NumberOfRetries", "0")),
                    processors(lambda("broken", "RoleArn", "0")));
            applied(
                    "ProcessingConfiguration.Processors.Parameters.ParameterValue",
                    processors(lambda("one")),
                    processors(lambda("two")));
        }
        switch (type) {
            case "S3" -> refused("ErrorOutputPrefix", "", "ErrorOutputPrefix: '!{timestamp:yyyy}'");
            case "ExtendedS3" -> new S3Probes(this, server).add();
            case "HttpEndpoint" -> addHttp();
            case "Splunk" -> addSplunk();
            case "Redshift" -> addRedshift();
            case "Snowflake" -> addSnowflake();
            case "Iceberg" -> addIceberg();
            default -> addSearch(type);
        }
    }

    static String lambda(String name, String... parameters) {
        return processor(
                "Lambda",
                Stream.concat(Stream.of("LambdaArn", RequestRecorder.FUNCTION + name), Stream.of(parameters))
                        .toArray(String[]::new));
    }

    void applied(String path, String base, String change) {
        applied(path, base, change, RequestRecorder.Load.FEW);
    }

    void applied(String path, String base, String change, RequestRecorder.Load load) {
        byPath.put(path, new Evidence.Applied(base, change, load));
    }

    void refused(String path, String base, String change) {
        byPath.put(path, new Evidence.Refused(base, change));
    }

    void addBackup() {
        String backup = "S3BackupMode: 'Enabled', S3BackupConfiguration: {" + PLACE + ", Prefix: 'backup/'}";
        applied("S3BackupMode", backup, "S3BackupMode: 'Disabled'");
        addBucket("S3BackupConfiguration", backup, null);
        refused(
                "S3BackupConfiguration.ErrorOutputPrefix",
                backup,
                "S3BackupConfiguration: {ErrorOutputPrefix: '!{timestamp:yyyy}'}");
    }

    /** {@code base} makes records go to the bucket, and {@code failing} to its error output. */
    private void addBucket(String member, String base, String failing) {
        String path = member.isEmpty() ? "" : member + ".";
        UnaryOperator<String> inside = members -> member.isEmpty() ? members : member + ": {" + members + "}";
        BinaryOperator<String> both = (first, second) -> Json.merged(json("{" + first + "}"), json("{" + second + "}"))
                .toString()
                .replaceAll("^.|.$", "");
        applied(path + "BucketARN", base, inside.apply("BucketARN: 'arn:aws:s3:::members-two'"));
        applied(path + "Prefix", base, inside.apply("Prefix: 'other/'"));
        applied(path + "CompressionFormat", base, inside.apply("CompressionFormat: 'GZIP'"));
        addHints(path, base, inside);
        String encrypted = both.apply(base, inside.apply(KEY.formatted("one")));
        applied(
                path + "EncryptionConfiguration.KMSEncryptionConfig.AWSKMSKeyARN",
                encrypted,
                inside.apply(KEY.formatted("two")));
        applied(
                path + "EncryptionConfiguration.NoEncryptionConfig",
                encrypted,
                inside.apply(
                        "EncryptionConfiguration: {NoEncryptionConfig: 'NoEncryption', KMSEncryptionConfig: null}"));
        if (failing != null) {
            applied(path + "ErrorOutputPrefix", failing, inside.apply("ErrorOutputPrefix: 'other/'"));
        }
    }

    private void addHints(String path, String base, UnaryOperator<String> inside) {
        String hinted = Json.merged(
                        json("{" + base + "}"),
                        json("{" + inside.apply("BufferingHints: {SizeInMBs: 2, IntervalInSeconds: 60}") + "}"))
                .toString()
                .replaceAll("^.|.$", "");
        applied(
                path + "BufferingHints.SizeInMBs",
                hinted,
                inside.apply("BufferingHints: {SizeInMBs: 1}"),
                RequestRecorder.Load.LARGE);
        applied(
                path + "BufferingHints.IntervalInSeconds",
                hinted,
                inside.apply("BufferingHints: {IntervalInSeconds: " + (path.isEmpty() ? 10 : 500) + "}"));
    }

    private void addShared(String type) {
        String backsUp = switch (type) {
            case "Redshift", "Iceberg" -> "";
            case "Splunk" -> "S3BackupMode: 'AllEvents'";
            default ->
                type.toLowerCase(Locale.ROOT).contains("search")
                        ? "S3BackupMode: 'AllDocuments'"
                        : "S3BackupMode: 'AllData'";
        };
        addBucket("S3Configuration", backsUp, UNZIP);
        addHints("", "", UnaryOperator.identity());
        applied("S3BackupMode", "", backsUp);
        applied("RetryOptions.DurationInSeconds", "", "RetryOptions: {DurationInSeconds: 0}");
    }

    private void addSecrets() {
        String secret = "SecretsManagerConfiguration: {Enabled: true, SecretARN: '" + RequestRecorder.SECRET + "one'}";
        applied("SecretsManagerConfiguration.Enabled", secret, "SecretsManagerConfiguration: {Enabled: false}");
        applied(
                "SecretsManagerConfiguration.SecretARN",
                secret,
                "SecretsManagerConfiguration: {SecretARN: '" + RequestRecorder.SECRET + "two'}");
    }

    private void addHttp() {
        addSecrets();
        String attribute = "RequestConfiguration: {CommonAttributes: [{AttributeName: '%s', AttributeValue: '%s'}]}";
        applied("EndpointConfiguration.Url", "", "EndpointConfiguration: {Url: 'https://two.test'}");
        applied("EndpointConfiguration.AccessKey", "", "EndpointConfiguration: {AccessKey: 'key'}");
        applied("RequestConfiguration.ContentEncoding", "", "RequestConfiguration: {ContentEncoding: 'GZIP'}");
        applied(
                "RequestConfiguration.CommonAttributes.AttributeName",
                attribute.formatted("a", "a"),
                attribute.formatted("b", "a"));
        applied(
                "RequestConfiguration.CommonAttributes.AttributeValue",
                attribute.formatted("a", "a"),
                attribute.formatted("a", "b"));
    }

    private void addSplunk() {
        addSecrets();
        applied("HECEndpoint", "", "HECEndpoint: 'https://two.test'");
        applied("HECEndpointType", "", "HECEndpointType: 'Event'");
        applied("HECToken", "", "HECToken: 'other'");
        // One time-out is just short of Destinations.ACKNOWLEDGEMENT_TIME, and the other just beyond it.
        applied(
                "HECAcknowledgmentTimeoutInSeconds",
                "HECEndpoint: 'https://slow.test', HECAcknowledgmentTimeoutInSeconds: 290, RetryOptions: {DurationInSeconds: 0}",
                "HECAcknowledgmentTimeoutInSeconds: 310");
    }

    private void addSearch(String type) {
        applied("IndexName", "", "IndexName: 'two'");
        applied("CollectionEndpoint", "", "CollectionEndpoint: 'https://two.test'");
        applied("ClusterEndpoint", "", "ClusterEndpoint: 'https://two.test'");
        String domain = "DomainARN: 'arn:aws:es:us-east-1:000000000000:domain/%s'";
        applied("DomainARN", "ClusterEndpoint: null, " + domain.formatted("one"), domain.formatted("two"));
        applied("IndexRotationPeriod", "", "IndexRotationPeriod: 'NoRotation'");
        applied(
                "DocumentIdOptions.DefaultDocumentIdFormat",
                "",
                "DocumentIdOptions: {DefaultDocumentIdFormat: 'NO_DOCUMENT_ID'}");
        byPath.put(
                "TypeName",
                type.equals("Elasticsearch")
                        ? new Evidence.Applied("", "TypeName: 'doc'", RequestRecorder.Load.FEW)
                        : new Evidence.Refused("", "TypeName: 'doc'"));
    }

    private void addRedshift() {
        addBackup();
        refused("S3Configuration.ErrorOutputPrefix", "", "S3Configuration: {ErrorOutputPrefix: 'errors/'}");
        addSecrets();
        applied("ClusterJDBCURL", "", "ClusterJDBCURL: '" + RequestRecorder.CLUSTER + "two'");
        applied("Username", "", "Username: 'other'");
        applied("Password", "", "Password: 'another'");
        applied("CopyCommand.DataTableName", "", "CopyCommand: {DataTableName: 'other'}");
        applied("CopyCommand.DataTableColumns", "", "CopyCommand: {DataTableColumns: 'a, b'}");
        applied("CopyCommand.CopyOptions", "", "CopyCommand: {CopyOptions: 'CSV'}");
    }

    private void addSnowflake() {
        addSecrets();
        applied("AccountUrl", "", "AccountUrl: 'https://two.snowflakecomputing.com'");
        Stream.of("User", "Database", "Schema", "Table").forEach(member -> applied(member, "", member + ": 'other'"));
        applied("PrivateKey", "", "PrivateKey: '" + SnowflakeKey.OTHER.privateKey() + "'");
        refused(
                "KeyPassphrase",
                "KeyPassphrase: 'the right one', PrivateKey: '" + SnowflakeKey.USUAL.privateKeyUnder("the right one")
                        + "'",
                "KeyPassphrase: 'a wrong one'");

        String role = "SnowflakeRoleConfiguration: {Enabled: true, SnowflakeRole: 'one'}";
        applied("SnowflakeRoleConfiguration.Enabled", role, "SnowflakeRoleConfiguration: {Enabled: false}");
        applied("SnowflakeRoleConfiguration.SnowflakeRole", role, "SnowflakeRoleConfiguration: {SnowflakeRole: 'two'}");

        String content = "DataLoadingOption: 'VARIANT_CONTENT_MAPPING', ContentColumnName: 'c'";
        String both =
                "DataLoadingOption: 'VARIANT_CONTENT_AND_METADATA_MAPPING', ContentColumnName: 'c', MetaDataColumnName: 'm'";
        applied("DataLoadingOption", content, both);
        applied("ContentColumnName", content, "ContentColumnName: 'other'");
        applied("MetaDataColumnName", both, "MetaDataColumnName: 'other'");
    }

    private void addIceberg() {
        String tables = "DestinationTableConfigurationList";
        String table = tables + ": [{DestinationDatabaseName: 'd', DestinationTableName: 't', %s}]";
        byPath.keySet().removeIf(path -> path.startsWith("S3Configuration.BufferingHints"));
        refused("S3BackupMode", "", "S3BackupMode: 'AllData'");
        refused("SchemaEvolutionConfiguration.Enabled", "", "SchemaEvolutionConfiguration: {Enabled: true}");
        refused("TableCreationConfiguration.Enabled", "", "TableCreationConfiguration: {Enabled: true}");
        refused("CatalogConfiguration.WarehouseLocation", "", "CatalogConfiguration: {WarehouseLocation: 's3://b'}");
        refused(tables + ".UniqueKeys", "", table.formatted("UniqueKeys: ['id']"));
        refused(
                tables + ".PartitionSpec.Identity.SourceName",
                "",
                table.formatted("PartitionSpec: {Identity: [{SourceName: 'id'}]}"));
        applied(tables + ".DestinationDatabaseName", "", table.formatted("DestinationDatabaseName: 'other'"));
        applied(tables + ".DestinationTableName", "", table.formatted("DestinationTableName: 'other'"));
        applied(tables + ".S3ErrorOutputPrefix", "", table.formatted("S3ErrorOutputPrefix: 'other/'"));
        applied("RetryOptions.DurationInSeconds", "", "RetryOptions: {DurationInSeconds: 3000}");
        applied(
                "CatalogConfiguration.CatalogARN",
                "",
                "CatalogConfiguration: {CatalogARN: 'arn:aws:glue:us-east-1:000000000000:catalog/s3tablescatalog/other'}");
    }
}
