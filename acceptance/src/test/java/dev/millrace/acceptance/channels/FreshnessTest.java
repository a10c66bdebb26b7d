package dev.millrace.acceptance.channels;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertThrottled;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/** When channels deliver by themselves, under AWS's limits and a clock that stands still. */
class FreshnessTest {
    private final Server server = Server.frozen();
    private final Lakehouse house = Lakehouse.local(server);
    private final TestStream stream = TestStream.createOnDemand(server.kinesisWithoutRetries());

    @Test
    void aRecordWaitsForItsChannelsFreshnessAndNoLonger() {
        try (TestChannel channel =
                ChannelRequest.toObjects(stream).freshness(900).create(house)) {
            server.advanceClock(Duration.ofHours(1));
            stream.put("1");
            server.advanceClock(Duration.ofSeconds(899));
            stream.put("2");
            assertThat(channel.lines()).isEmpty();

            server.advanceClock(Duration.ofSeconds(1));

            assertThat(channel.lines()).containsExactly("1", "2");
        }
    }

    @Test
    void aNewFreshnessAppliesToTheRecordsThatWait() {
        try (TestChannel channel =
                ChannelRequest.toObjects(stream).freshness(900).create(house)) {
            stream.put("1");
            server.advanceClock(Duration.ofSeconds(400));

            stream.kinesis()
                    .updateChannel(request -> request.channelARN(channel.arn())
                            .s3DestinationConfiguration(to -> to.dataFreshnessInSeconds(300)));

            eventually().untilAsserted(() -> assertThat(channel.lines()).containsExactly("1"));
        }
    }

    @Test
    void aJumpPastTheRetentionLosesNothing() {
        try (TestChannel channel = ChannelRequest.toObjects(stream).create(house)) {
            stream.put("1");
            server.advanceClock(Duration.ofDays(3));

            assertThat(channel.lines()).containsExactly("1");
            assertThat(stream.readAll()).isEmpty();
        }
    }

    @Test
    void aChannelTakesNoneOfTheStreamsReadCapacity() {
        try (TestChannel channel = ChannelRequest.toObjects(stream).create(house)) {
            String shard = null;
            for (int round = 0; round < 8; round++) {
                shard = stream.put("1").shardId();
                channel.flush();
            }
            String polled = shard;
            String iterator = stream.iterator(ShardIteratorType.TRIM_HORIZON, request -> request.shardId(polled));

            for (int call = 0; call < 5; call++) {
                assertThat(stream.page(iterator).records()).hasSize(8);
            }
            assertThrottled(() -> stream.page(iterator));
            assertThat(stream.kinesis().describeLimits().channelCountLimit()).isEqualTo(100);
        }
    }

    @Test
    void theServersCapShortensTheWaitAndNotWhatTheApiReports(@TempDir Path data) {
        try (Server quick = Launch.on(data).with("--max-buffer-seconds", 1).start()) {
            TestStream source = TestStream.createOnDemand(quick.kinesis());
            TestChannel channel =
                    ChannelRequest.toObjects(source).freshness(900).create(Lakehouse.local(quick));

            source.put("1");

            eventually().untilAsserted(() -> assertThat(channel.lines()).containsExactly("1"));
            assertThat(channel.describe().s3DestinationConfiguration().dataFreshnessInSeconds())
                    .isEqualTo(900);
            assertThat(data.resolve("buckets")
                            .resolve(Lakehouse.BUCKET)
                            .resolve(channel.objectKeys().get(0)))
                    .hasContent("1");
        }
    }
}
