package dev.millrace.acceptance.fanout;

import static dev.millrace.acceptance.harness.TestStream.entries;
import static dev.millrace.acceptance.harness.TestStream.shardId;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Memory;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Subscriber;
import dev.millrace.acceptance.harness.TestStream;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

@Tag("integration")
class StalledSubscriberTest {
    private static final int STALLED = 10;
    private static final int MEBIBYTES = 100;

    @Test
    void consumersThatStopReadingCostLittleMemoryAndHoldUpNoOne(@TempDir Path data) throws Exception {
        try (Server server = Launch.on(data)
                .withJvmOption("-Xmx128m")
                .withJvmOption(Memory.EXIT_WHEN_EXHAUSTED)
                .start()) {
            TestStream stream = TestStream.create(server.kinesisWithoutRetries(), 1);
            List<InputStream> unread = new ArrayList<>();
            for (int index = 0; index < STALLED; index++) {
                unread.add(server.raw()
                        .open(
                                "SubscribeToShard",
                                Map.of(
                                        "ConsumerARN",
                                        stream.register("stalled-" + index),
                                        "ShardId",
                                        shardId(0),
                                        "StartingPosition",
                                        Map.of("Type", "LATEST"))));
            }
            Subscriber keen = new Subscriber(
                    server.subscribing(), stream.register("keen"), shardId(0), Subscriber.at(ShardIteratorType.LATEST));

            // What the stalled ones are owed comes to many times the server's memory.
            for (int written = 0; written < MEBIBYTES; written++) {
                stream.putAll(entries(4, 256 << 10));
                assertThat(keen.records(4)).hasSize(4);
            }

            assertThat(unread.get(0).readNBytes(MEBIBYTES << 20))
                    .as("what a consumer gets that reads again")
                    .hasSize(MEBIBYTES << 20);
            assertThat(server.filteredLog()).isEmpty();
        }
    }
}
