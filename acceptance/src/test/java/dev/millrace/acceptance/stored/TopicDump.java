package dev.millrace.acceptance.stored;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.acceptance.harness.Await;
import dev.millrace.acceptance.harness.Kafka;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A cluster's topics, apart from any broker's own files. The components' names are those of the saved JSON. */
record TopicDump(List<Topic> topics) {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** {@code name} is what follows the cluster's prefix. */
    record Topic(String name, Map<String, String> settings, List<Partition> partitions) {}

    /** All before {@code start} has been trimmed. */
    record Partition(long start, List<Entry> entries) {}

    @SuppressWarnings("ArrayRecordComponent") // Values are neither changed nor compared.
    record Entry(long offset, long timestamp, byte[] value) {}

    /** Reads from the shared broker. It leaves out the nodes' messages, of which none is needed after a restart. */
    static TopicDump of(String prefix) {
        try (Admin admin = Admin.create(broker());
                Consumer<byte[], byte[]> consumer =
                        new KafkaConsumer<>(broker(), new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            return new TopicDump(await(admin.listTopics().names()).stream()
                    .filter(topic -> topic.startsWith(prefix) && !topic.endsWith(".messages"))
                    .sorted()
                    .map(topic -> new Topic(
                            topic.substring(prefix.length()),
                            settingsOf(admin, topic),
                            IntStream.range(0, consumer.partitionsFor(topic).size())
                                    .mapToObj(index -> read(consumer, new TopicPartition(topic, index)))
                                    .toList()))
                    .toList());
        }
    }

    static TopicDump readFrom(Path file) throws IOException {
        try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
            return JSON.readValue(in, TopicDump.class);
        }
    }

    void writeTo(Path file) throws IOException {
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
            JSON.writeValue(out, this);
        }
    }

    /** Returns the values of the topics whose names start like this. */
    Stream<byte[]> values(String name) {
        return topics.stream()
                .filter(topic -> topic.name().startsWith(name))
                .flatMap(topic -> topic.partitions().stream())
                .flatMap(partition -> partition.entries().stream())
                .map(Entry::value);
    }

    /** Makes the topics on the shared broker. Each entry gets its old offset, on which positions and versions rest. */
    void loadAs(String prefix) {
        Map<String, Object> settings = new HashMap<>(broker());
        // A retry after "no leader yet" could otherwise fall behind a later batch.
        settings.put("max.in.flight.requests.per.connection", 1);
        try (Admin admin = Admin.create(broker());
                Producer<byte[], byte[]> producer =
                        new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            await(admin.createTopics(topics.stream()
                            .map(topic -> new NewTopic(
                                            prefix + topic.name(),
                                            topic.partitions().size(),
                                            (short) 1)
                                    .configs(topic.settings()))
                            .toList())
                    .all());
            for (Topic topic : topics) {
                for (int index = 0; index < topic.partitions().size(); index++) {
                    load(
                            admin,
                            producer,
                            new TopicPartition(prefix + topic.name(), index),
                            topic.partitions().get(index));
                }
            }
        }
    }

    private static void load(Admin admin, Producer<byte[], byte[]> producer, TopicPartition target, Partition saved) {
        List<Future<RecordMetadata>> sent = Stream.concat(
                        LongStream.range(0, saved.start()).mapToObj(trimmed -> new Entry(trimmed, 0, new byte[0])),
                        saved.entries().stream())
                .map(entry -> producer.send(new ProducerRecord<>(
                        target.topic(), target.partition(), entry.timestamp(), null, entry.value())))
                .toList();
        assertThat(sent.stream().map(send -> await(send).offset()).toList().subList((int) saved.start(), sent.size()))
                .as("the offsets in %s", target)
                .isEqualTo(saved.entries().stream().map(Entry::offset).toList());
        if (saved.start() > 0) {
            await(admin.deleteRecords(Map.of(target, RecordsToDelete.beforeOffset(saved.start())))
                    .all());
        }
    }

    private static Map<String, String> settingsOf(Admin admin, String topic) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        return await(admin.describeConfigs(List.of(resource)).values().get(resource)).entries().stream()
                .filter(setting -> setting.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG)
                .collect(toMap(ConfigEntry::name, ConfigEntry::value));
    }

    private static Partition read(Consumer<byte[], byte[]> consumer, TopicPartition partition) {
        consumer.assign(Set.of(partition));
        consumer.seekToBeginning(Set.of(partition));
        Partition read = new Partition(consumer.position(partition), new ArrayList<>());
        long end = consumer.endOffsets(Set.of(partition)).get(partition);
        while (consumer.position(partition) < end) {
            consumer.poll(Await.TIMEOUT)
                    .forEach(record ->
                            read.entries().add(new Entry(record.offset(), record.timestamp(), record.value())));
        }
        return read;
    }

    private static Map<String, Object> broker() {
        return Map.of("bootstrap.servers", Kafka.shared().bootstrap());
    }

    private static <T> T await(Future<T> future) {
        return assertThat(future).succeedsWithin(Await.TIMEOUT).actual();
    }
}
