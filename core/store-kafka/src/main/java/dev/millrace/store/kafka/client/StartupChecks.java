package dev.millrace.store.kafka.client;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.store.StoreException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks at start-up that Kafka answers, is new enough, has the cluster's internal topics, and is set up to keep data.
 */
public final class StartupChecks {
    private static final Logger LOG = LoggerFactory.getLogger(StartupChecks.class);
    // Brokers are often started together with the nodes.
    private static final int FIRST_CONTACT_MILLIS = 30_000;

    private final Admin admin;
    private final KafkaSettings settings;
    private final TopicNames names;

    public StartupChecks(Admin admin, KafkaSettings settings) {
        this.admin = admin;
        this.settings = settings;
        this.names = new TopicNames(settings.topicPrefix());
    }

    public Topics setUp() {
        int replicas = chooseReplicas(countBrokers(new DescribeClusterOptions().timeoutMs(FIRST_CONTACT_MILLIS)));
        Topics topics = new Topics(admin, names, () -> withBrokersSinceStarted(replicas));
        Set<String> existing = topics.list();
        if (!existing.contains(names.state().topic()) && existing.stream().anyMatch(names::isLog)) {
            throw new StoreException("The topic " + names.state().topic() + " is missing, and the topics "
                    + names.prefix() + ".log.* cannot be read without it. Restore it, or use another topic prefix");
        }
        Stream.of(names.state(), names.snapshots(), names.messages())
                .map(TopicPartition::topic)
                .filter(topic -> !existing.contains(topic))
                .forEach(topic -> topics.ensure(topic, 1));
        requireDurable(List.of(names.state().topic(), names.snapshots().topic()));
        return topics;
    }

    /** Refuses topics whose settings can lose data. */
    public void requireDurable(List<String> topics) {
        var descriptions = admin.describeTopics(topics).topicNameValues();
        admin.describeConfigs(topics.stream()
                        .map(topic -> new ConfigResource(ConfigResource.Type.TOPIC, topic))
                        .toList())
                .values()
                .forEach((topic, reply) -> ifExists(reply).ifPresent(config -> {
                    requireDurable(topic.name(), config);
                    ifExists(requireNonNull(descriptions.get(topic.name())))
                            .ifPresent(found -> requireTwoInSync(found, config));
                }));
    }

    private static void requireTwoInSync(TopicDescription topic, Config config) {
        String inSync = config.get("min.insync.replicas").value();
        if (replicasOf(topic) >= Topics.SAFE_REPLICAS && Integer.parseInt(inSync) < 2) {
            throw unsafe(topic.name(), "min.insync.replicas", inSync, "2");
        }
    }

    private static int replicasOf(TopicDescription topic) {
        return topic.partitions().get(0).replicas().size();
    }

    private static StoreException unsafe(String topic, String name, String value, String needed) {
        return new StoreException("The topic " + topic + " has " + name + "=" + value
                + ", with which Kafka may lose or change acknowledged data. Set it to " + needed);
    }

    private static void requireDurable(String topic, Config config) {
        if (Topics.NEWEST_SETTINGS.stream().map(config::get).anyMatch(Objects::isNull)) {
            throw Topics.tooOld();
        }
        Topics.DURABILITY_SETTINGS.forEach((name, needed) -> {
            String value = config.get(name).value();
            if (!needed.equals(value)) {
                throw unsafe(topic, name, value, needed);
            }
        });
    }

    private int countBrokers(DescribeClusterOptions options) {
        return KafkaCalls.attempt(
                "Cannot reach Kafka at " + settings.bootstrap(),
                () -> KafkaCalls.await(admin.describeCluster(options).nodes()).size());
    }

    private int withBrokersSinceStarted(int replicas) {
        return replicas >= Topics.SAFE_REPLICAS || settings.replicationFactor() != null
                ? replicas
                : Math.max(replicas, Math.min(countBrokers(new DescribeClusterOptions()), Topics.SAFE_REPLICAS));
    }

    private int chooseReplicas(int brokers) {
        // A broker that is down is not listed, so the replicas of the state topic are counted too.
        String state = names.state().topic();
        int ofState = ifExists(admin.describeTopics(List.of(state)).allTopicNames())
                .map(found -> replicasOf(requireNonNull(found.get(state))))
                .orElse(0);
        int possible = Math.max(ofState, Math.min(brokers, Topics.SAFE_REPLICAS));
        int replicas = requireNonNullElse(settings.replicationFactor(), possible);
        if (replicas < Topics.SAFE_REPLICAS && possible >= Topics.SAFE_REPLICAS) {
            throw new StoreException(
                    "A replication factor of " + replicas + " is unsafe: Kafka has enough brokers for 3");
        }
        if (replicas > Math.max(brokers, ofState)) {
            throw new StoreException(
                    "A replication factor of " + replicas + " needs as many brokers, and Kafka has " + brokers);
        }
        int fewest = ofState == 0 ? replicas : Math.min(ofState, replicas);
        if (fewest < Topics.SAFE_REPLICAS) {
            LOG.warn(
                    "The replication factor is {}, so a broker that fails can take acknowledged records with it. That is safe only with 3 or more",
                    fewest);
        }
        return replicas;
    }

    private static <T> Optional<T> ifExists(Future<T> reply) {
        return KafkaCalls.attempt("Cannot describe Kafka's topics", () -> {
            try {
                return Optional.of(KafkaCalls.await(reply));
            } catch (UnknownTopicOrPartitionException e) {
                return Optional.empty();
            }
        });
    }
}
