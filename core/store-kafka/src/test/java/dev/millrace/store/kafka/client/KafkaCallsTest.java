package dev.millrace.store.kafka.client;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KafkaCallsTest {
    @ParameterizedTest
    @ValueSource(strings = {"\"ab\"hidden\"", "ab hidden", "ab;c hidden"})
    void aPasswordThatBreaksTheSyntaxOfJaasIsNotQuoted(String password) {
        Map<String, String> properties = Map.of(
                "security.protocol", "SASL_PLAINTEXT",
                "sasl.mechanism", "PLAIN",
                "sasl.jaas.config",
                        "org.apache.kafka.common.security.plain.PlainLoginModule required password=" + password + ";");
        Clients clients = new Clients(new KafkaSettings("127.0.0.1:1", "millrace", null, properties), Map.of());

        assertThatThrownBy(() -> KafkaCalls.attempt("Cannot use Kafka", clients::admin))
                .hasMessageEndingWith("'***' in JAAS config")
                .hasMessageNotContaining("hidden")
                .hasNoCause();
    }
}
