package dev.millrace.bench.compare;

import dev.millrace.bench.load.FanOut;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Workload;
import dev.millrace.bench.rig.Sandbox;
import dev.millrace.bench.rig.Schedule;
import dev.millrace.bench.rig.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** One Kafka broker that syncs every batch, under Kafka's own performance tools. */
record KafkaContender(Kafka kafka, Schedule schedule) implements Contender {
    private static final String TOPIC = "--topic=bench";
    private static final int DISTINCT_PAYLOADS = 1_000;

    @Override
    public Map<Series, Double> measure(Load load, Sandbox sandbox) throws IOException {
        return switch (load) {
            case PUT_RECORDS, PUT_RECORD_BATCH ->
                Map.of(Series.KAFKA, produce(sandbox, startWithTopic(sandbox), records()));
            case PUT_RECORD -> Map.of();
            case FAN_OUT -> timeEndToEnd(sandbox, startWithTopic(sandbox));
            case GET_RECORDS -> {
                String server = startWithTopic(sandbox);
                produce(sandbox, server, 0);
                yield consume(sandbox, server);
            }
        };
    }

    /** The tools take a count and no time limit. */
    private long records() {
        return schedule.backlog().bytes() / Workload.USUAL_RECORD_BYTES;
    }

    /** Returns the producer's rate to a topic that, like a node's, leaves syncing to the system. */
    double produceWithoutSync(Sandbox sandbox, Kafka.Broker broker) throws IOException {
        return produce(sandbox, createTopic(sandbox, broker, Long.MAX_VALUE), records());
    }

    private String startWithTopic(Sandbox sandbox) throws IOException {
        return createTopic(sandbox, kafka.startBroker(sandbox), 1);
    }

    /** Returns the option that leads a tool to the broker. */
    private String createTopic(Sandbox sandbox, Kafka.Broker broker, long messagesPerSync) {
        String server = "--bootstrap-server=" + broker.address();
        kafka.run(
                sandbox,
                "org.apache.kafka.tools.TopicCommand",
                server,
                TOPIC,
                "--create",
                "--partitions=" + Server.USUAL_SHARDS,
                "--config=flush.messages=" + messagesPerSync);
        return server;
    }

    private double produce(Sandbox sandbox, String server, long warmUpRecords) throws IOException {
        String output = kafka.run(
                sandbox,
                "org.apache.kafka.tools.ProducerPerformance",
                server,
                TOPIC,
                "--command-config=" + Kafka.SETTINGS.resolve("producer.properties"),
                "--payload-file=" + writePayloads(sandbox),
                "--throughput=-1",
                "--warmup-records=" + warmUpRecords,
                "--num-records=" + (warmUpRecords + records()));
        return KafkaResults.producerRate(output, records());
    }

    private Map<Series, Double> consume(Sandbox sandbox, String server) {
        String output = kafka.run(
                sandbox,
                Kafka.SETTINGS.resolve("WarmConsumer.java").toString(),
                server,
                TOPIC,
                "--command-config=" + Kafka.SETTINGS.resolve("consumer.properties"),
                "--num-records=" + records());
        return Map.of(
                Series.KAFKA,
                KafkaResults.consumerRate(output, records()),
                Series.KAFKA_FIRST_RUN,
                KafkaResults.firstConsumerRate(output, records()));
    }

    private Map<Series, Double> timeEndToEnd(Sandbox sandbox, String server) {
        String output = kafka.run(
                sandbox,
                Kafka.SETTINGS.resolve("Latency.java").toString(),
                server,
                TOPIC,
                Integer.toString(Workload.USUAL_RECORD_BYTES),
                Integer.toString(FanOut.USUAL_RATE),
                Long.toString(schedule.steadyWarmUp().toSeconds()),
                Long.toString(schedule.length().toSeconds()));
        return Map.of(
                Series.KAFKA,
                KafkaResults.toolLatency(output),
                Series.KAFKA_STEADY,
                KafkaResults.steadyLatency(output));
    }

    /** With --record-size the tool draws every byte of every record anew, and that would be what we measured. */
    private static Path writePayloads(Sandbox sandbox) throws IOException {
        SplittableRandom random = new SplittableRandom();
        Supplier<String> line = () -> {
            byte[] bytes = new byte[Workload.USUAL_RECORD_BYTES * 3 / 4];
            random.nextBytes(bytes);
            return Base64.getEncoder().encodeToString(bytes);
        };
        return Files.write(
                sandbox.resolve("payloads.txt"),
                Stream.generate(line).limit(DISTINCT_PAYLOADS).toList());
    }
}
