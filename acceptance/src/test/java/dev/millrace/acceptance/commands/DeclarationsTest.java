package dev.millrace.acceptance.commands;

import static dev.millrace.acceptance.harness.Await.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Declarations;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.regions.Region;

class DeclarationsTest {
    @TempDir
    Path data;

    @Test
    void everythingIsThereOnceTheServerListensAndASecondStartLeavesItAlone() throws IOException {
        Declarations all = Declarations.ofEverything();
        Launch launch = Launch.on(data).with("--config", all.secured().save());
        try (Server server = launch.start()) {
            TestStream orders = new TestStream(server.kinesis(), "orders");
            assertThat(orders.summary().retentionPeriodHours()).isEqualTo(48);
            assertThat(server.kinesis()
                            .listTagsForStream(request -> request.streamName("orders"))
                            .tags()
                            .get(0)
                            .value())
                    .isEqualTo("caf\u00e9");
            assertThat(new TestStream(server.kinesisWithoutRetriesIn(Region.EU_WEST_1), "elsewhere").openShards())
                    .hasSize(2);

            orders.put(Declarations.order(2));
            assertThat(server.flush()).isEmpty();

            assertThat(Lakehouse.local(server).keys("archive", ""))
                    .hasSize(2)
                    .anyMatch(key -> key.matches("orc/.*\\.orc"))
                    .anyMatch(key -> key.matches("parquet/true/.*\\.parquet"));
            assertThat(Lakehouse.local(server).keys("lake", "")).anyMatch(key -> key.endsWith(".parquet"));
            assertThat(all.function().calls()).hasSize(1);
            server.kinesis()
                    .decreaseStreamRetentionPeriod(
                            request -> request.streamName("orders").retentionPeriodHours(24));
            server.firehose().deleteDeliveryStream(request -> request.deliveryStreamName("to-orc"));
            eventually()
                    .until(() -> server.firehose()
                                    .listDeliveryStreams()
                                    .deliveryStreamNames()
                                    .size()
                            == 1);
            server.stop();
        }

        try (Server server = launch.start()) {
            assertThat(server.filteredLog()).contains("created: [the Firehose stream 'to-orc']");
            assertThat(new TestStream(server.kinesis(), "orders").summary().retentionPeriodHours())
                    .isEqualTo(24);
        }
    }

    @Test
    void slowTransitionsAndCallRatesDoNotHoldUpTheStart() throws IOException {
        String streams = IntStream.range(0, 12)
                .mapToObj(number -> "s" + number + ": {ShardCount: 1}")
                .collect(joining(", ", "streams: {", "}"));
        try (Server server = Launch.on(data)
                .with("--config", Files.writeString(data.resolve("millrace.yaml"), streams))
                .with("--limits", "aws")
                .with("--control-plane-rates")
                .with("--transition-seconds", 600)
                .start()) {
            assertThat(server.kinesis().listStreams().streamSummaries())
                    .hasSize(12)
                    .allMatch(stream -> stream.streamStatusAsString().equals("ACTIVE"));
        }
    }

    @Test
    @Tag("embedded")
    void aMistakeGivesOneLineWhetherTheFileOrTheServiceFindsIt() throws IOException {
        Path file = Files.writeString(data.resolve("millrace.yaml"), "streams:\n  orders: {Shards: 2}\n");
        Launch launch = Launch.on(data).with("--config", file);
        assertThat(launch.refusal().refusal(2)).contains("line 2: unknown key 'Shards'");

        Files.writeString(file, "streams:\n  orders:\n  clicks: {ShardCount: 0}\n");
        assertThat(launch.refusal().refusal(2)).contains("line 3: cannot create the stream 'clicks'", "shardCount");
    }
}
