package dev.millrace.acceptance.members;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.TestFirehose;
import java.io.IOException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The members of a destination that exclude or need each other, and those that an update may not change. */
class ExclusionsTest {
    private static RequestRecorder recorder;

    @BeforeAll
    static void start() throws IOException {
        recorder = new RequestRecorder();
    }

    @AfterAll
    static void stop() throws IOException {
        recorder.close();
    }

    @ParameterizedTest(name = "{0}: {2}")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ExtendedS3    | CloudWatchLoggingOptions: {Enabled: true, LogStreamName: 's'}  | Log Group Name is required
            Splunk        | CloudWatchLoggingOptions: {Enabled: true, LogGroupName: 'g'}   | Log Stream Name is required
            HttpEndpoint  | RequestConfiguration: {CommonAttributes: [{AttributeName: 'a', AttributeValue: '1'}, {AttributeName: 'a', AttributeValue: '2'}]} | duplicate name a.
            HttpEndpoint  | SecretsManagerConfiguration: {Enabled: true}                   | SecretARN is required
            HttpEndpoint  | SecretsManagerConfiguration: {Enabled: true, SecretARN: 'arn:aws:secretsmanager:eu-west-1:000000000000:secret:one'} | Cross-region secrets are not allowed
            Snowflake     | ContentColumnName: 'c'                                         | Can't configure ContentColumnName
            Snowflake     | DataLoadingOption: 'VARIANT_CONTENT_MAPPING', ContentColumnName: 'c', MetaDataColumnName: 'm' | Can't configure MetaDataColumnName
            Snowflake     | DataLoadingOption: 'VARIANT_CONTENT_MAPPING'                   | ContentColumnName is required
            Elasticsearch | DomainARN: 'arn:aws:es:us-east-1:000000000000:domain/one', ClusterEndpoint: 'https://one.test' | Exactly one of DomainARN and ClusterEndpoint
            """)
    void neitherACreationNorAnUpdateMayCombineThem(String type, String members, String complaint) {
        assertInvalid(() -> create(type, members)).contains(complaint);
        assertUpdateRefused(type, "", members, complaint);
    }

    @ParameterizedTest(name = "{0}: {3}")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            Snowflake | S3BackupMode: 'AllData'   | S3BackupMode: 'FailedDataOnly'   | from AllData to FailedDataOnly
            Splunk    | S3BackupMode: 'AllEvents' | S3BackupMode: 'FailedEventsOnly' | from AllEvents to FailedEventsOnly
            Iceberg   | AppendOnly: true          | AppendOnly: false                | AppendOnly can only be set when
            Iceberg   | ""                        | AppendOnly: true                 | AppendOnly can only be set when
            """)
    void anUpdateMayNotChangeThem(String type, String created, String change, String complaint) {
        assertUpdateRefused(type, created, change, complaint);
    }

    /** Terraform repeats every member that is set, and leaves out those that have been removed. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            Iceberg   | AppendOnly: true                 | AppendOnly: true
            Iceberg   | ""                               | AppendOnly: false
            Snowflake | S3BackupMode: 'FailedDataOnly'   | S3BackupMode: 'AllData'
            Snowflake | DataLoadingOption: 'VARIANT_CONTENT_AND_METADATA_MAPPING', ContentColumnName: 'c', MetaDataColumnName: 'm' | DataLoadingOption: 'JSON_MAPPING'
            Snowflake | DataLoadingOption: 'VARIANT_CONTENT_AND_METADATA_MAPPING', ContentColumnName: 'c', MetaDataColumnName: 'm' | DataLoadingOption: 'VARIANT_CONTENT_MAPPING'
            Splunk    | CloudWatchLoggingOptions: {Enabled: true, LogGroupName: 'g', LogStreamName: 's'} | CloudWatchLoggingOptions: {Enabled: false, LogGroupName: '', LogStreamName: ''}
            """)
    void whatBreaksNoRuleIsUpdated(String type, String created, String change) {
        try (TestFirehose hose = create(type, created)) {
            hose.update(type + "DestinationUpdate: {RetryOptions: {DurationInSeconds: 7}, " + change + "}");

            assertThat(hose.describe().versionId()).isEqualTo("2");
        }
    }

    private static void assertUpdateRefused(String type, String created, String change, String complaint) {
        try (TestFirehose hose = create(type, created)) {
            assertInvalid(() -> hose.update(type + "DestinationUpdate: {" + change + "}"))
                    .contains(complaint);
            assertThat(hose.describe().versionId()).isEqualTo("1");
        }
    }

    private static TestFirehose create(String type, String members) {
        return recorder.create(
                type + "DestinationConfiguration",
                Json.merged(json("{" + new Probes(type, recorder.server()).required + "}"), json("{" + members + "}")));
    }
}
