package dev.millrace.store.kafka.client;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeConfigsResult;
import org.apache.kafka.clients.admin.DescribeTopicsResult;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.junit.jupiter.api.Test;

/** The fake answers as a broker of Kafka 3.5 does. */
class OldBrokersTest {
    private static final String TOPIC = "millrace.state";

    private final Config settings = new Config(Topics.DURABILITY_SETTINGS.entrySet().stream()
            .map(setting -> new ConfigEntry(setting.getKey(), setting.getValue()))
            .toList());
    private final Admin admin = (Admin) Proxy.newProxyInstance(
            Admin.class.getClassLoader(),
            new Class<?>[] {Admin.class},
            (proxy, method, arguments) -> switch (method.getName()) {
                case "createTopics" ->
                    throw new InvalidConfigurationException(
                            "Unknown topic config name: message.timestamp.before.max.ms");
                case "describeTopics" -> new DescribeTopicsResult(null, Map.of()) {};
                case "describeConfigs" ->
                    new DescribeConfigsResult(Map.of(
                            new ConfigResource(ConfigResource.Type.TOPIC, TOPIC),
                            KafkaFuture.completedFuture(settings))) {};
                default -> throw new UnsupportedOperationException(method.getName());
            });

    @Test
    void aNewClusterIsRefused() {
        assertThatThrownBy(() -> new Topics(admin, new TopicNames("millrace"), () -> 1).ensure(TOPIC, 1))
                .hasMessageStartingWith("Millrace needs Kafka 3.6 or later");
    }

    @Test
    void topicsThatExistAreRefusedToo() {
        StartupChecks preflight =
                new StartupChecks(admin, new KafkaSettings("127.0.0.1:1", "millrace", null, Map.of()));

        assertThatThrownBy(() -> preflight.requireDurable(List.of(TOPIC)))
                .hasMessageStartingWith("Millrace needs Kafka 3.6 or later");
    }
}
