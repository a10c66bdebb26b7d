package dev.millrace.outbound.auth;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MskLoginTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            OAUTHBEARER | login  | software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler | set sasl.mechanism=AWS_MSK_IAM
            aws_msk_iam | client | software.amazon.msk.auth.iam.IAMClientCallbackHandler           | set sasl.mechanism=AWS_MSK_IAM
            AWS_MSK_IAM | client | com.example.Handler                                             | so leave out
            """)
    void aHandlerThatWouldFindItsOwnCredentialsIsRefused(String mechanism, String kind, String handler, String advice) {
        Map<String, String> properties =
                Map.of("sasl.mechanism", mechanism, "sasl." + kind + ".callback.handler.class", handler);

        assertThatThrownBy(() -> MskLogin.overridesFor(properties, new OwnCredentials(false)))
                .hasMessageContaining(advice);
    }
}
