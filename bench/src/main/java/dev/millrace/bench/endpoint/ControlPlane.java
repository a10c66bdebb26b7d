package dev.millrace.bench.endpoint;

import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.load.Shard;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.waiters.Waiter;
import software.amazon.awssdk.core.waiters.WaiterAcceptor;
import software.amazon.awssdk.core.waiters.WaiterOverrideConfiguration;
import software.amazon.awssdk.retries.api.BackoffStrategy;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.ConsumerStatus;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamRequest;
import software.amazon.awssdk.services.kinesis.model.ListShardsResponse;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/** The calls around a run, which are never timed. */
public final class ControlPlane implements AutoCloseable {
    private static final WaiterOverrideConfiguration UNTIL_ACTIVE = WaiterOverrideConfiguration.builder()
            .backoffStrategyV2(BackoffStrategy.fixedDelayWithoutJitter(Duration.ofMillis(200)))
            .maxAttempts(Integer.MAX_VALUE)
            .waitTimeout(Duration.ofMinutes(5))
            .build();

    private final Endpoint endpoint;
    private final KinesisClient kinesis;
    private final Queue<String> created = new ConcurrentLinkedQueue<>();

    private final Queue<String> registered = new ConcurrentLinkedQueue<>();

    public ControlPlane(Endpoint endpoint) {
        this.endpoint = endpoint;
        this.kinesis = endpoint.sdkClient(2);
    }

    /** Creates streams under fresh names, and returns their shards once all are active. */
    public List<Shard> createStreams(int count, int shardsEach) {
        String prefix = freshName() + "-";
        List<String> names = IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
        for (String name : names) {
            call(
                    "CreateStream",
                    () -> kinesis.createStream(
                            request -> request.streamName(name).shardCount(shardsEach)));
            created.add(name);
        }
        return names.stream().flatMap(name -> shardsOnceActive(name).stream()).toList();
    }

    public List<Shard> shardsOf(String stream) {
        List<Shard> shards = new ArrayList<>();
        ListShardsResponse page = call("ListShards", () -> kinesis.listShards(request -> request.streamName(stream)));
        while (true) {
            page.shards().forEach(shard -> shards.add(new Shard(stream, shard.shardId())));
            String token = page.nextToken();
            if (token == null) {
                break;
            }
            page = call("ListShards", () -> kinesis.listShards(request -> request.nextToken(token)));
        }
        if (shards.isEmpty()) {
            throw new BenchFailure("%s lists no shards for stream %s".formatted(endpoint.uri(), stream));
        }
        return shards;
    }

    /** Registers a consumer under a fresh name, and returns its ARN once it is active. */
    public String registerConsumer(String stream) {
        String streamArn = call(
                        "DescribeStreamSummary",
                        () -> kinesis.describeStreamSummary(request -> request.streamName(stream)))
                .streamDescriptionSummary()
                .streamARN();
        String arn = call(
                        "RegisterStreamConsumer",
                        () -> kinesis.registerStreamConsumer(
                                request -> request.streamARN(streamArn).consumerName(freshName())))
                .consumer()
                .consumerARN();
        registered.add(arn);
        Waiter<ConsumerStatus> untilActive = Waiter.builder(ConsumerStatus.class)
                .addAcceptor(WaiterAcceptor.successOnResponseAcceptor(status -> status == ConsumerStatus.ACTIVE))
                .addAcceptor(WaiterAcceptor.retryOnResponseAcceptor(status -> true))
                .overrideConfiguration(UNTIL_ACTIVE)
                .build();
        call(
                "DescribeStreamConsumer",
                () -> untilActive.run(() -> kinesis.describeStreamConsumer(request -> request.consumerARN(arn))
                        .consumerDescription()
                        .consumerStatus()));
        return arn;
    }

    /** Deregisters the consumers registered here, and never another. */
    public synchronized void deregisterConsumers() {
        while (!registered.isEmpty()) {
            String arn = registered.remove();
            call(
                    "DeregisterStreamConsumer of " + arn,
                    () -> kinesis.deregisterStreamConsumer(request -> request.consumerARN(arn)));
        }
    }

    /** Returns once the stream's records are encrypted, under the key of this alias. */
    public void encrypt(String stream, String alias) {
        call(
                "StartStreamEncryption",
                () -> kinesis.startStreamEncryption(request ->
                        request.streamName(stream).encryptionType("KMS").keyId(alias)));
        shardsOnceActive(stream);
    }

    public void listStreams() {
        call("ListStreams", kinesis::listStreams);
    }

    public String oldestIterator(Shard shard) {
        return call(
                        "GetShardIterator",
                        () -> kinesis.getShardIterator(request -> request.streamName(shard.stream())
                                .shardId(shard.id())
                                .shardIteratorType(ShardIteratorType.TRIM_HORIZON)))
                .shardIterator();
    }

    /** Deletes the streams created here, and never another. A second caller waits for the first. */
    public synchronized void deleteCreatedStreams() {
        while (!created.isEmpty()) {
            String name = created.remove();
            call(
                    "DeleteStream of " + name,
                    () -> kinesis.deleteStream(
                            request -> request.streamName(name).enforceConsumerDeletion(true)));
        }
    }

    @Override
    public void close() {
        kinesis.close();
    }

    private static String freshName() {
        return "bench-" + UUID.randomUUID().toString().substring(0, 8);
    }

    private List<Shard> shardsOnceActive(String stream) {
        DescribeStreamRequest request =
                DescribeStreamRequest.builder().streamName(stream).limit(1).build();
        call("DescribeStream", () -> kinesis.waiter().waitUntilStreamExists(request, UNTIL_ACTIVE));
        return shardsOf(stream);
    }

    private <T> T call(String operation, Supplier<T> call) {
        try {
            return call.get();
        } catch (SdkException e) {
            throw new BenchFailure("%s failed at %s".formatted(operation, endpoint.uri()), e);
        }
    }
}
