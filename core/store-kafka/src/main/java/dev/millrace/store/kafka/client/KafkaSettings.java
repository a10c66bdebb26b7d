package dev.millrace.store.kafka.client;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to reach Kafka, and how to set up the topics. Invalid settings throw IllegalArgumentException, with a message for
 * the user.
 *
 * @param replicationFactor null to choose by the number of brokers
 * @param clientProperties Kafka's own. Each goes to the clients that know it.
 */
public record KafkaSettings(
        String bootstrap,
        String topicPrefix,
        @Nullable Integer replicationFactor,
        Map<String, String> clientProperties) {
    public KafkaSettings {
        // Dots are not allowed, so that one cluster's prefix can never match another cluster's topics.
        if (!topicPrefix.matches("[A-Za-z0-9_-]{1,200}")) {
            throw new IllegalArgumentException(
                    "The topic prefix must be 1 to 200 letters, digits, hyphens and underscores, not '" + topicPrefix
                            + "'");
        }
        if (replicationFactor != null && (replicationFactor < 1 || replicationFactor > Short.MAX_VALUE)) {
            throw new IllegalArgumentException(
                    "The replication factor must be from 1 to 32767, not " + replicationFactor);
        }
        clientProperties = Map.copyOf(clientProperties);
        ClientProperties.check(clientProperties);
    }

    /** Leaves out the properties, which may hold passwords. */
    @Override
    public String toString() {
        return "Kafka at " + bootstrap + ", in the topics " + topicPrefix + ".*";
    }
}
