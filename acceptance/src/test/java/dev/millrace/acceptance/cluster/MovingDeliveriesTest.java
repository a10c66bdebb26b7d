package dev.millrace.acceptance.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Seaweed;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.s3.S3Client;

@Tag("cluster")
class MovingDeliveriesTest {
    private static final int CHANNELS = 8;

    @Test
    void aFlushReachesEveryNodesChannelsAndTheyMoveWhenOneDies() {
        try (Seaweed seaweed = new Seaweed();
                S3Client s3 = Server.s3At(seaweed.endpoint());
                Nodes nodes = new Nodes(Kafka.shared(), launch -> launch.with("--s3-endpoint", seaweed.endpoint()))) {
            Server survivor = nodes.start();
            Server doomed = nodes.start();
            List<TestStream> streams = Stream.generate(() -> TestStream.createOnDemand(survivor.kinesis()))
                    .limit(CHANNELS)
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
}
