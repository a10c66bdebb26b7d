import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.tools.EndToEndLatency;

/**
 * Times records from producer to consumer: first by the method of {@code millrace bench fan-out}, which also warms the
 * JVMs, and then with Kafka's own tool.
 *
 * <p>Arguments: --bootstrap-server=ADDRESS --topic=NAME BYTES RATE WARM_UP_SECONDS SECONDS
 */
class Latency {
    public static void main(String[] arguments) {
        String server = arguments[0].split("=")[1];
        String topic = arguments[1].split("=")[1];
        int bytes = Integer.parseInt(arguments[2]);
        int rate = Integer.parseInt(arguments[3]);
        int uncounted = rate * Integer.parseInt(arguments[4]);
        int counted = rate * Integer.parseInt(arguments[5]);

        new Thread(() -> produce(server, topic, bytes, rate, uncounted + counted)).start();
        long[] latencies = consume(server, topic, uncounted + counted);
        Arrays.sort(latencies, uncounted, latencies.length);
        System.out.printf(Locale.ROOT, "steady p99 %.3f ms%n", latencies[uncounted + counted * 99 / 100] / 1e6);

        EndToEndLatency.main(
                "--bootstrap-server",
                server,
                "--topic",
                topic,
                "--producer-acks",
                "all",
                "--record-size",
                Integer.toString(bytes),
                "--num-records",
                Integer.toString(counted));
    }

    private static void produce(String server, String topic, int bytes, int rate, int count) {
        Map<String, Object> settings = Map.of("bootstrap.servers", server, "acks", "all", "linger.ms", 0);
        SplittableRandom random = new SplittableRandom();
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            long startNanos = System.nanoTime();
            for (long sent = 0; sent < count; sent++) {
                long dueNanos = startNanos + sent * 1_000_000_000 / rate;
                for (long early; (early = dueNanos - System.nanoTime()) > 0; ) {
                    LockSupport.parkNanos(early);
                }
                byte[] key = ByteBuffer.allocate(Long.BYTES)
                        .putLong(random.nextLong())
                        .array();
                producer.send(new ProducerRecord<>(
                        topic, key, ByteBuffer.allocate(bytes).putLong(dueNanos).array()));
            }
        }
    }

    private static long[] consume(String server, String topic, int count) {
        Map<String, Object> settings = Map.of("bootstrap.servers", server, "auto.offset.reset", "earliest");
        long[] latencies = new long[count];
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = consumer.partitionsFor(topic).stream()
                    .map(partition -> new TopicPartition(topic, partition.partition()))
                    .toList();
            consumer.assign(partitions);
            for (int seen = 0; seen < count; ) {
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
                    latencies[seen++] =
                            System.nanoTime() - ByteBuffer.wrap(record.value()).getLong();
                }
            }
        }
        return latencies;
    }
}
