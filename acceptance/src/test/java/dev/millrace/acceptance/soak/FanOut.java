package dev.millrace.acceptance.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Subscriber;
import dev.millrace.acceptance.harness.TestStream;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.kinesis.model.StartingPosition;
import software.amazon.awssdk.services.kinesis.model.SubscribeToShardEvent;
import software.amazon.awssdk.services.kinesis.model.SubscribeToShardResponseHandler;

/** A fan-out consumer that follows a stream's lineage, and subscribes again wherever a subscription broke off. */
final class FanOut implements AutoCloseable {
    // The SDK's Netty would print a stack trace for each connection that a killed node refuses.
    private static final Logger NETTY_LOG = Logger.getLogger("io.netty");

    private final ReceivedEvents received = new ReceivedEvents("fan-out", ReceivedEvents.Promise.ONCE_IN_ORDER);
    private final Map<String, Event> flawedByNumber = new ConcurrentHashMap<>();
    private final Map<String, StartingPosition> places = new HashMap<>();
    // Only a shard's current subscription is heard, since the SDK may hand over events of one that has failed.
    private final Map<String, Object> current = new HashMap<>();
    private final Set<String> finished = new HashSet<>();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final KinesisAsyncClient kinesis;
    private final String consumerArn;

    @SuppressWarnings("FutureReturnValueIgnored") // Closing ends it.
    FanOut(KinesisAsyncClient kinesis, TestStream stream) {
        NETTY_LOG.setLevel(Level.SEVERE);
        this.kinesis = kinesis;
        this.consumerArn = stream.register("soak");
        stream.shards().forEach(shard -> open(shard.shardId()));
        timer.scheduleWithFixedDelay(this::subscribeWhereNeeded, 0, 1, TimeUnit.SECONDS);
    }

    ReceivedEvents received() {
        return received;
    }

    /** A dead letter names its record only by the sequence number. */
    Event flawed(String sequenceNumber) {
        assertThat(flawedByNumber).containsKey(sequenceNumber);
        return flawedByNumber.get(sequenceNumber);
    }

    synchronized int finishedShards() {
        return finished.size();
    }

    private void open(String shard) {
        places.put(shard, Subscriber.at(ShardIteratorType.TRIM_HORIZON));
    }

    private synchronized void subscribeWhereNeeded() {
        places.keySet().stream()
                .filter(shard -> !current.containsKey(shard))
                .toList()
                .forEach(this::subscribe);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // However it ends, the timer makes another.
    private void subscribe(String shard) {
        Object subscription = new Object();
        current.put(shard, subscription);
        kinesis.subscribeToShard(
                        request ->
                                request.consumerARN(consumerArn).shardId(shard).startingPosition(places.get(shard)),
                        SubscribeToShardResponseHandler.builder()
                                .subscriber(event -> take(shard, subscription, (SubscribeToShardEvent) event))
                                .build())
                .whenComplete((done, failure) -> end(shard, subscription));
    }

    private synchronized void end(String shard, Object subscription) {
        current.remove(shard, subscription);
    }

    private synchronized void take(String shard, Object subscription, SubscribeToShardEvent event) {
        if (!subscription.equals(current.get(shard))) {
            return;
        }
        for (Record record : event.records()) {
            received.add(record.data().asUtf8String())
                    .filter(Event::isFlawed)
                    .ifPresent(flawed -> flawedByNumber.put(record.sequenceNumber(), flawed));
        }
        if (event.continuationSequenceNumber() != null) {
            places.put(
                    shard, Subscriber.at(ShardIteratorType.AFTER_SEQUENCE_NUMBER, event.continuationSequenceNumber()));
            return;
        }
        places.remove(shard);
        finished.add(shard);
        event.childShards().stream()
                .filter(child -> finished.containsAll(child.parentShards()))
                .forEach(child -> open(child.shardId()));
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
