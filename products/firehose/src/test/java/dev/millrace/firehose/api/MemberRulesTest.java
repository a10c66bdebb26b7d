package dev.millrace.firehose.api;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.firehose.model.Settings;
import dev.millrace.wire.AwsException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemberRulesTest {
    private static final String REGION = "us-east-1";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'CloudWatchLoggingOptions': {'Enabled': true}}",
                "{'RequestConfiguration': {'CommonAttributes': [{'AttributeName': 'a'}, {'AttributeName': 'a'}]}}",
                "{'SecretsManagerConfiguration': {'Enabled': true, 'SecretARN': 'arn:aws:secretsmanager:eu-west-1:000000000000:secret:s'}}",
                "{'DataLoadingOption': 'JSON_MAPPING', 'ContentColumnName': 'c', 'MetaDataColumnName': 'm'}"
            })
    void aStoredBreachHoldsUpNoUpdateAndExcusesNoOther(String json) {
        Settings stored = Settings.parse(json.replace('\'', '"'));
        Settings worse =
                stored.with("S3Configuration", Settings.parse("{\"CloudWatchLoggingOptions\": {\"Enabled\": true}}"));

        assertThatThrownBy(() -> MemberRules.requireNoNewViolation(Settings.parse("{}"), stored, REGION))
                .isInstanceOf(AwsException.class);
        assertThatCode(() -> MemberRules.requireNoNewViolation(stored, stored.withText("Prefix", "new/"), REGION))
                .doesNotThrowAnyException();
        assertThatThrownBy(() -> MemberRules.requireNoNewViolation(stored, worse, REGION))
                .hasMessageEndingWith("in S3Configuration");
    }
}
