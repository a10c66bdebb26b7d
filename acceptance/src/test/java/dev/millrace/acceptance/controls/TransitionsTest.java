package dev.millrace.acceptance.controls;

import static dev.millrace.acceptance.harness.Refusals.assertInUse;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static dev.millrace.acceptance.harness.Refusals.assertOverLimit;
import static dev.millrace.acceptance.harness.TestStream.shardId;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.HashSpace;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Subscriber;
import dev.millrace.acceptance.harness.TestStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.ConsumerStatus;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

class TransitionsTest {
    @TempDir
    private Path data;

    private Launch launch;

    @AutoClose
    private Server server;

    private TestStream stream;

    @BeforeEach
    void beginToCreateAStream() {
        launch = Launch.on(data)
                .inOwnProcess()
                .with("--limits", "aws")
                .with("--transition-seconds", 30)
                .with("--creating-stream-quota", 1)
                .withFrozenClock();
        server = launch.start();
        stream = new TestStream(server.kinesisWithoutRetries(), "orders");
        stream.kinesis().createStream(request -> request.streamName("orders").shardCount(1));
    }

    @Test
    void aStreamIsUnusableWhileCreatingAndWhileDeleting() {
        server.advanceClock(Duration.ofSeconds(29));

        assertThat(stream.summary().streamStatus()).isEqualTo(StreamStatus.CREATING);
        assertThat(stream.kinesis()
                        .describeStream(request -> request.streamName("orders"))
                        .streamDescription()
                        .shards())
                .isEmpty();
        assertNotFound(() -> stream.put("early")).isEqualTo("Stream %s not found.", stream.inAccount());
        assertInUse(stream::shards).isEqualTo("Stream %s not ACTIVE, instead in state CREATING", stream.inAccount());
        assertInUse(() -> stream.kinesis()
                .addTagsToStream(request -> request.streamName("orders").tags(Map.of("a", "b"))));
        assertOverLimit(() -> TestStream.create(stream.kinesis(), 1)).contains("CREATING");

        server.advanceClock(Duration.ofSeconds(1));
        stream.put("in time");
        stream.kinesis().deleteStream(request -> request.streamName("orders"));

        assertThat(stream.summary().streamStatus()).isEqualTo(StreamStatus.DELETING);
        assertNotFound(() -> stream.put("late"));
        finishTransitions();
        assertNotFound(stream::summary);
    }

    @Test
    void anUpdatingStreamServesDataRefusesChangesAndFinishesAfterAKill() {
        finishTransitions();
        stream.split(0, HashSpace.MIDDLE);

        assertThat(stream.summary().streamStatus()).isEqualTo(StreamStatus.UPDATING);
        assertThat(stream.put("during").shardId()).isEqualTo(shardId(0));
        assertInUse(() -> stream.scaleTo(2)).endsWith("UPDATING");
        assertInUse(stream::delete);

        server.close();
        server = launch.start();
        stream = stream.via(server.kinesisWithoutRetries());
        finishTransitions();

        assertThat(stream.put("after").shardId()).isNotEqualTo(shardId(0));
        assertThat(stream.readTexts()).containsExactly("during", "after");
    }

    @Test
    void fiveConsumersAreCreatingAtOnceAndNoneCanSubscribeYet() {
        finishTransitions();
        String consumer = stream.register("app");
        IntStream.range(0, 4).forEach(index -> stream.register("c" + index));

        assertOverLimit(() -> stream.register("sixth")).contains("CREATING");
        assertInUse(() -> new Subscriber(
                                server.subscribing(), consumer, shardId(0), Subscriber.at(ShardIteratorType.LATEST))
                        .close())
                .matches(
                        "Consumer app with creation timestamp \\d+ under stream: orders , account 0{12} is not in ACTIVE status\\.");

        finishTransitions();
        assertThat(statusOf(consumer)).isEqualTo(ConsumerStatus.ACTIVE);
        stream.kinesis().deregisterStreamConsumer(request -> request.consumerARN(consumer));
        assertThat(statusOf(consumer)).isEqualTo(ConsumerStatus.DELETING);
        finishTransitions();
        assertNotFound(() -> statusOf(consumer));
    }

    private ConsumerStatus statusOf(String consumer) {
        return stream.kinesis()
                .describeStreamConsumer(request -> request.consumerARN(consumer))
                .consumerDescription()
                .consumerStatus();
    }

    private void finishTransitions() {
        server.advanceClock(Duration.ofSeconds(30));
    }
}
