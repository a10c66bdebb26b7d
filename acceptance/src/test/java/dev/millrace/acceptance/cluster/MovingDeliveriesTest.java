package dev.millrace.acceptance.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Seaweed;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.lambda.model.EventSourcePosition;
import software.amazon.awssdk.services.s3.S3Client;

@Tag("cluster")
@Tag("integration")
class MovingDeliveriesTest {
    private static final int DELIVERIES = 8;

    @Test
    void aFlushReachesEveryNodesChannelsAndTheyMoveWhenOneDies() {
        try (Seaweed seaweed = new Seaweed();
                S3Client s3 = Server.s3At(seaweed.endpoint());
                Nodes nodes = new Nodes(Kafka.shared(), launch -> launch.with("--s3-endpoint", seaweed.endpoint()))) {
            Server survivor = nodes.start();
            Server doomed = nodes.start();
            List<TestStream> streams = Stream.generate(() -> TestStream.createOnDemand(survivor.kinesis()))
                    .limit(DELIVERIES)
                    .toList();
            List<TestChannel> channels = streams.stream()
                    .map(stream -> ChannelRequest.toObjects(stream).create(new Lakehouse(survivor, s3)))
                    .toList();

            streams.forEach(stream -> stream.via(doomed.kinesis()).put("1"));
            channels.get(0).flush();
            assertThat(channels).map(TestChannel::lines).containsOnly(List.of("1"));

            streams.forEach(stream -> stream.via(doomed.kinesis()).put("2"));
            doomed.close();
            channels.get(0).flush();
            assertThat(channels)
                    .allSatisfy(channel -> assertThat(channel.lines()).containsExactlyInAnyOrder("1", "2"));
        }
    }

    @Test
    void triggersMoveWithTheirPlacesWhenANodeDies() {
        try (Nodes nodes = new Nodes(Kafka.shared(), launch -> launch)) {
            Server survivor = nodes.start();
            Server doomed = nodes.start();
            TestStream stream = TestStream.create(doomed.kinesis(), 1);
            List<TestFunction> functions = Stream.generate(
                            () -> TestFunction.replying(call -> StubServer.Reply.of(200, "null")))
                    .limit(DELIVERIES)
                    .toList();
            functions.forEach(function -> doomed.lambda()
                    .createEventSourceMapping(request -> request.eventSourceArn(stream.arn())
                            .functionName(function.name())
                            .startingPosition(EventSourcePosition.LATEST)));

            String first = stream.put("1").sequenceNumber();
            survivor.flush();
            doomed.close();
            String second = stream.via(survivor.kinesis()).put("2").sequenceNumber();
            survivor.flush();

            assertThat(functions)
                    .allSatisfy(function -> assertThat(function.calls())
                            .flatMap(call -> call.document().findValuesAsText("sequenceNumber"))
                            .containsExactly(first, second));
        }
    }
}
