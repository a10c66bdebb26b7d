package dev.millrace.delivery.firehose.sources;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.millrace.delivery.firehose.model.FirehoseArn;
import dev.millrace.delivery.remote.Endpoint;
import dev.millrace.store.StoreException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the committed records of one topic by offset, in no consumer group. Its failures are StoreExceptions. */
final class TopicReader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TopicReader.class);
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final KafkaConsumer<byte[], byte[]> consumer;
    private final String topic;
    private final FirehoseArn stream;

    // How far each partition's loss has been reported.
    private final Map<Integer, Long> expiredUpTo = new HashMap<>();

    /** Some records in order, and the offset to go on from. There are none only at the end, or in a gap. */
    record Fetched(List<ConsumerRecord<byte[], byte[]>> records, long next, boolean atEnd) {}

    TopicReader(Endpoint brokers, String topic, FirehoseArn stream) {
        Map<String, Object> properties = new HashMap<>(brokers.properties());
        properties.putAll(Map.of(
                "bootstrap.servers", brokers.address(),
                "allow.auto.create.topics", "false",
                "auto.offset.reset", "none",
                "enable.auto.commit", "false",
                "enable.metrics.push", "false",
                "isolation.level", "read_committed",
                // A fetch at the tip would otherwise hold up the next one, for another partition.
                "fetch.max.wait.ms", "10",
                "max.poll.records", "100000",
                "metadata.max.age.ms", "10000"));
        this.consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        this.topic = topic;
        this.stream = stream;
    }

    int partitionCount() {
        int count = call(() -> consumer.partitionsFor(topic, PATIENCE).size());
        if (count == 0) {
            throw new StoreException("The topic " + topic + " does not exist");
        }
        return count;
    }

    Map<Integer, Long> ends(Collection<Integer> partitions) {
        return call(() -> consumer.endOffsets(
                        partitions.stream().map(this::partition).toList(), PATIENCE))
                .entrySet()
                .stream()
                .collect(toMap(end -> end.getKey().partition(), Map.Entry::getValue));
    }

    /** Returns where each partition's records from a time on begin, or its end for null. */
    Map<Integer, Long> offsetsAt(@Nullable Instant time) {
        Map<Integer, Long> offsets =
                new TreeMap<>(ends(IntStream.range(0, partitionCount()).boxed().toList()));
        if (time != null) {
            Map<TopicPartition, Long> times = offsets.keySet().stream()
                    .collect(toMap(this::partition, index -> Math.max(0, time.toEpochMilli())));
            call(() -> consumer.offsetsForTimes(times, PATIENCE)).forEach((partition, first) -> {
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
            for (long deadline = System.nanoTime() + PATIENCE.toNanos(); System.nanoTime() - deadline < 0; ) {
                try {
                    List<ConsumerRecord<byte[], byte[]>> records =
                            consumer.poll(Duration.ofMillis(50)).records(partition);
                    long next = consumer.position(partition, PATIENCE);
                    if (next > offset) {
                        return new Fetched(records, next, false);
                    }
                    if (requireNonNull(ends(List.of(index)).get(index)) <= offset) {
                        return new Fetched(List.of(), offset, true);
                    }
                } catch (OffsetOutOfRangeException e) {
                    return pastExpired(partition, offset, e);
                }
            }
            throw new StoreException("The topic " + topic + " gives no records in time");
        });
    }

    @Override
    public void close() {
        consumer.close(CloseOptions.timeout(Duration.ZERO));
    }

    private Fetched pastExpired(TopicPartition partition, long offset, OffsetOutOfRangeException cause) {
        long first = requireNonNull(
                consumer.beginningOffsets(List.of(partition), PATIENCE).get(partition));
        if (first <= offset) {
            throw new StoreException(
                    partition + " ends before offset " + offset
                            + ", which was delivered. If the topic was made anew, make the Firehose stream anew too",
                    cause);
        }
        long reported = expiredUpTo.getOrDefault(partition.partition(), 0L);
        if (first > reported) {
            LOG.error(
                    "delivery={} expiredRecords={} Kafka deleted them from {} before they were delivered",
                    stream,
                    first - Math.max(offset, reported),
                    partition);
            expiredUpTo.put(partition.partition(), first);
        }
        return new Fetched(List.of(), first, false);
    }

    private TopicPartition partition(int index) {
        return new TopicPartition(topic, index);
    }

    /** The consumer takes one thread at a time, and pages are read ahead on several. */
    private synchronized <T> T call(Supplier<T> call) {
        try {
            return call.get();
        } catch (KafkaException e) {
            throw new StoreException("Cannot read the topic " + topic, e);
        }
    }
}
