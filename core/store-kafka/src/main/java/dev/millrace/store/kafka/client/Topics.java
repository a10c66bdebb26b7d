package dev.millrace.store.kafka.client;

import static java.util.stream.Collectors.toMap;

import dev.millrace.store.StoreException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Creates, configures, inspects and deletes the topics of one Millrace cluster. */
public final class Topics {
    /** From this many replicas on, a write needs two of them, and one broker can fail without loss or outage. */
    static final int SAFE_REPLICAS = 3;

    /** Without these Kafka may drop what was acknowledged, or change it. */
    static final Map<String, String> DURABILITY_SETTINGS = Map.of(
            "cleanup.policy", "delete",
            "retention.ms", "-1",
            "retention.bytes", "-1",
            "unclean.leader.election.enable", "false",
            "message.timestamp.type", "CreateTime");

    /** Service time may be centuries from the brokers' clocks, so these are lifted. They are why Kafka 3.6 is the least. */
    static final List<String> NEWEST_SETTINGS =
            List.of("message.timestamp.after.max.ms", "message.timestamp.before.max.ms");

    // A controller refuses a request that would write more than 10,000 records of metadata.
    private static final int PARTITIONS_PER_REQUEST = 2000;
    private static final String FOR_EVER = Long.toString(Long.MAX_VALUE);

    private final Admin admin;
    private final TopicNames names;
    private final IntSupplier replicasOfNewTopic;

    Topics(Admin admin, TopicNames names, IntSupplier replicasOfNewTopic) {
        this.admin = admin;
        this.names = names;
        this.replicasOfNewTopic = replicasOfNewTopic;
    }

    public TopicNames names() {
        return names;
    }

    /** Makes sure that a topic has at least so many partitions, and returns once each has a leader. */
    public void ensure(String topic, int partitions) {
        KafkaCalls.run("Cannot create the topic " + topic, () -> {
            for (int count = 0; count < partitions; ) {
                boolean first = count == 0;
                count = Math.min(partitions, count + PARTITIONS_PER_REQUEST);
                if (!first || !create(topic, count)) {
                    grow(topic, count);
                }
            }
        });
        offsets(partitionsOf(topic, partitions), OffsetSpec.latest());
    }

    private boolean create(String topic, int partitions) {
        short replicas = (short) replicasOfNewTopic.getAsInt();
        try {
            KafkaCalls.await(admin.createTopics(
                            List.of(new NewTopic(topic, partitions, replicas).configs(settingsOf(topic, replicas))))
                    .all());
            return true;
        } catch (TopicExistsException e) {
            return false;
        } catch (InvalidConfigurationException e) {
            throw NEWEST_SETTINGS.stream()
                            .anyMatch(name -> ("Unknown topic config name: " + name).equals(e.getMessage()))
                    ? tooOld()
                    : e;
        }
    }

    /** A broker does not report its version, so it is judged by the settings that it knows. */
    static StoreException tooOld() {
        return new StoreException("Millrace needs Kafka 3.6 or later. These brokers do not know the topic settings "
                + String.join(" and ", NEWEST_SETTINGS));
    }

    private void grow(String topic, int partitions) {
        try {
            KafkaCalls.await(admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(partitions)))
                    .all());
        } catch (InvalidPartitionsException hasAsManyAlready) {
            // The topic already has enough partitions.
        }
    }

    private Map<String, String> settingsOf(String topic, int replicas) {
        Map<String, String> settings = new HashMap<>(DURABILITY_SETTINGS);
        settings.put("min.insync.replicas", replicas >= SAFE_REPLICAS ? "2" : "1");
        settings.put("max.message.bytes", Integer.toString(Clients.MAX_MESSAGE_BYTES));
        NEWEST_SETTINGS.forEach(name -> settings.put(name, FOR_EVER));
        // Kafka frees whole segments.
        settings.put(
                "segment.ms",
                Long.toString(Duration.ofMinutes(names.isLog(topic) ? 60 : 10).toMillis()));
        settings.put("segment.bytes", Integer.toString(names.isLog(topic) ? 512 << 20 : 64 << 20));
        if (topic.equals(names.messages().topic())) {
            settings.put("retention.ms", Long.toString(Duration.ofMinutes(10).toMillis()));
        }
        return settings;
    }

    public void delete(String topic) {
        KafkaCalls.run("Cannot delete the topic " + topic, () -> {
            try {
                KafkaCalls.await(admin.deleteTopics(List.of(topic)).all());
            } catch (UnknownTopicOrPartitionException goneAlready) {
                // The topic is already deleted.
            }
        });
    }

    public Set<String> list() {
        return KafkaCalls.attempt(
                "Cannot list Kafka's topics",
                () -> KafkaCalls.await(admin.listTopics().names()));
    }

    public Map<TopicPartition, ListOffsetsResult.ListOffsetsResultInfo> offsets(
            Collection<TopicPartition> partitions, OffsetSpec which) {
        Map<TopicPartition, OffsetSpec> wanted =
                partitions.stream().collect(toMap(partition -> partition, partition -> which));
        long deadline = System.nanoTime() + Clients.TIMEOUT.toNanos();
        while (true) {
            try {
                return KafkaCalls.await(admin.listOffsets(wanted).all());
            } catch (KafkaException e) {
                // A broker learns of a new topic a moment after the controller has answered.
                if (!(e instanceof UnknownTopicOrPartitionException) || System.nanoTime() - deadline > 0) {
                    throw KafkaCalls.failure("Cannot get offsets from Kafka", e);
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
            }
        }
    }

    public void deleteBefore(Map<TopicPartition, Long> offsets) {
        Map<TopicPartition, RecordsToDelete> doomed = new HashMap<>();
        offsets.forEach((partition, offset) -> doomed.put(partition, RecordsToDelete.beforeOffset(offset)));
        KafkaCalls.run(
                "Cannot delete records from Kafka",
                () -> KafkaCalls.await(admin.deleteRecords(doomed).all()));
    }

    public static List<TopicPartition> partitionsOf(String topic, int count) {
        return IntStream.range(0, count)
                .mapToObj(index -> new TopicPartition(topic, index))
                .toList();
    }
}
