package dev.millrace.firehose.sources;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.millrace.base.Futures;
import dev.millrace.delivery.scheduling.SourceException;
import dev.millrace.outbound.auth.MskLogin;
import dev.millrace.outbound.auth.OwnCredentials;
import dev.millrace.outbound.endpoints.Endpoint;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** Reads the committed records of one topic by offset, in no consumer group. Its failures are SourceExceptions. */
final class TopicReader implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final KafkaConsumer<byte[], byte[]> consumer;
    private final String topic;
    private final Admin admin;

    /** The topic that has the name now. One that is deleted and made anew has another id. */
    record Topic(String id, int partitions) {}

    /**
     * Consecutive records, and the next offset to fetch. The list is empty only at the end or in a gap of offsets.
     *
     * @param deleted whether Kafka has deleted the offsets before {@code next}
     */
    record Fetched(List<ConsumerRecord<byte[], byte[]>> records, long next, boolean atEnd, boolean deleted) {}

    TopicReader(Endpoint brokers, OwnCredentials credentials, String topic) {
        Map<String, Object> properties = new HashMap<>(brokers.properties());
        properties.putAll(MskLogin.overridesFor(brokers.properties(), credentials));
        properties.put("bootstrap.servers", brokers.address());
        properties.put("enable.metrics.push", "false");
        Map<String, Object> adminProperties = new HashMap<>(properties);
        properties.putAll(Map.of(
                "allow.auto.create.topics", "false",
                "auto.offset.reset", "none",
                "enable.auto.commit", "false",
                "isolation.level", "read_committed",
                // A fetch at the tip would otherwise hold up the next one, for another partition.
                "fetch.max.wait.ms", "10",
                "max.poll.records", "100000",
                "metadata.max.age.ms", "10000"));
        this.consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        this.topic = topic;
        try {
            this.admin = Admin.create(adminProperties);
        } catch (KafkaException e) {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
            throw e;
        }
    }

    /** Asks a broker. The consumer's own metadata may be old, and does not show a topic's id. */
    Topic describe() {
        DescribeTopicsOptions options = new DescribeTopicsOptions().timeoutMs((int) TIMEOUT.toMillis());
        try {
            TopicDescription found = requireNonNull(admin.describeTopics(List.of(topic), options)
                    .allTopicNames()
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join()
                    .get(topic));
            return new Topic(found.topicId().toString(), found.partitions().size());
        } catch (CompletionException e) {
            throw Futures.causeOf(e) instanceof UnknownTopicOrPartitionException
                    ? new SourceException("The topic " + topic + " does not exist")
                    : new SourceException("Cannot read the topic " + topic, Futures.causeOf(e));
        }
    }

    Map<Integer, Long> ends(Collection<Integer> partitions) {
        return call(() -> consumer.endOffsets(
                        partitions.stream().map(this::partition).toList(), TIMEOUT))
                .entrySet()
                .stream()
                .collect(toMap(end -> end.getKey().partition(), Map.Entry::getValue));
    }

    /** Returns each partition's first offset at or after a time, or its end if the time is null. */
    Map<Integer, Long> offsetsAt(Topic described, @Nullable Instant time) {
        Map<Integer, Long> offsets = new TreeMap<>(
                ends(IntStream.range(0, described.partitions()).boxed().toList()));
        if (time != null) {
            Map<TopicPartition, Long> times = offsets.keySet().stream()
                    .collect(toMap(this::partition, index -> Math.max(0, time.toEpochMilli())));
            call(() -> consumer.offsetsForTimes(times, TIMEOUT)).forEach((partition, first) -> {
                if (first != null) {
                    offsets.put(partition.partition(), first.offset());
                }
            });
        }
        return offsets;
    }

    Fetched fetch(int index, long offset) {
        TopicPartition partition = partition(index);
        return call(() -> {
            consumer.assign(List.of(partition));
            consumer.seek(partition, offset);
            for (long deadline = System.nanoTime() + TIMEOUT.toNanos(); System.nanoTime() - deadline < 0; ) {
                try {
                    List<ConsumerRecord<byte[], byte[]>> records =
                            consumer.poll(Duration.ofMillis(50)).records(partition);
                    long next = consumer.position(partition, TIMEOUT);
                    if (next > offset) {
                        return new Fetched(records, next, false, false);
                    }
                    if (requireNonNull(ends(List.of(index)).get(index)) <= offset) {
                        return new Fetched(List.of(), offset, true, false);
                    }
                } catch (OffsetOutOfRangeException e) {
                    return pastExpired(partition, offset, e);
                }
            }
            throw new SourceException("The topic " + topic + " gives no records in time");
        });
    }

    @Override
    public synchronized void close() {
        admin.close(Duration.ZERO);
        consumer.close(CloseOptions.timeout(Duration.ZERO));
    }

    private Fetched pastExpired(TopicPartition partition, long offset, OffsetOutOfRangeException cause) {
        long first = requireNonNull(
                consumer.beginningOffsets(List.of(partition), TIMEOUT).get(partition));
        if (first <= offset) {
            throw new SourceException(partition + " ends before offset " + offset + ", which was delivered", cause);
        }
        return new Fetched(List.of(), first, false, true);
    }

    private TopicPartition partition(int index) {
        return new TopicPartition(topic, index);
    }

    /** Synchronized because KafkaConsumer is not thread-safe, and read-ahead calls from several threads. */
    private synchronized <T> T call(Supplier<T> call) {
        try {
            return call.get();
        } catch (KafkaException e) {
            throw new SourceException("Cannot read the topic " + topic, e);
        }
    }
}
