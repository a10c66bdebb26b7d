package dev.millrace.acceptance.capacity;

import static dev.millrace.acceptance.harness.Refusals.assertOverLimit;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.HashSpace;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.DescribeLimitsResponse;
import software.amazon.awssdk.services.kinesis.model.StreamMode;

class QuotasTest {
    @TempDir
    private Path data;

    @Test
    void theDefaultsAreThoseOfTheRegion() {
        DescribeLimitsResponse small = Server.frozen().kinesisInNewRegion().describeLimits();

        assertThat(List.of(small.shardLimit(), small.onDemandStreamCountLimit()))
                .containsExactly(1000, 50);
        assertThat(Server.frozen().kinesis().describeLimits().shardLimit()).isEqualTo(20_000);
    }

    @Test
    void theShardQuotaCountsOpenProvisionedShardsOnEveryWayToMore() {
        try (Server server = limited().with("--shard-quota", 5).start()) {
            KinesisClient kinesis = server.kinesisWithoutRetries();
            TestStream onDemand = TestStream.createOnDemand(kinesis);
            TestStream stream = TestStream.create(kinesis, 4);
            stream.split(0, BigInteger.TEN);

            assertOverLimit(() -> TestStream.create(kinesis, 2))
                    .startsWith(
                            "This request would exceed the shard limit for the account 000000000000 in us-east-1. Current shard count for the account: 5. Limit: 5. Number of additional shards that would have resulted from this request: 2. Refer to");
            assertOverLimit(() -> stream.split(1, HashSpace.MIDDLE.subtract(BigInteger.TEN)));
            assertOverLimit(() -> stream.scaleTo(6));
            assertOverLimit(() -> onDemand.switchTo(StreamMode.PROVISIONED));
            assertThat(kinesis.describeLimits())
                    .extracting(
                            DescribeLimitsResponse::shardLimit,
                            DescribeLimitsResponse::openShardCount,
                            DescribeLimitsResponse::onDemandStreamCount)
                    .containsExactly(5, 5, 1);

            stream.merge(1, 2);
            assertThat(TestStream.create(kinesis, 1).shards()).hasSize(1);
            assertThat(server.kinesisInNewRegion().describeLimits().openShardCount())
                    .isZero();
        }
    }

    @Test
    void concurrentCreationsNeverOverrunAQuota() {
        try (Server server = limited().with("--on-demand-stream-quota", 3).start()) {
            KinesisAsyncClient async = server.subscribing();

            List<CompletableFuture<Boolean>> created = IntStream.range(0, 12)
                    .mapToObj(index -> async.createStream(request -> request.streamName("s" + index))
                            .handle((reply, failure) -> failure == null))
                    .toList();

            assertThat(created.stream().filter(CompletableFuture::join)).hasSize(3);
            TestStream provisioned = TestStream.create(server.kinesisWithoutRetries(), 1);
            assertOverLimit(() -> provisioned.switchTo(StreamMode.ON_DEMAND)).contains("limit of 3 on-demand streams");
            assertThat(server.kinesis().describeLimits().onDemandStreamCountLimit())
                    .isEqualTo(3);
        }
    }

    @Test
    void limitsOffLiftsRatesAndCounts() {
        TestStream stream = TestStream.create(Server.shared().kinesisInNewRegion(), 1001);
        TestStream small = TestStream.create(stream.kinesis(), 1);

        for (int update = 0; update < 12; update++) {
            assertThat(small.putAll(TestStream.entries(500, 4096)).failedRecordCount())
                    .isZero();
            small.scaleTo(2 - update % 2);
        }

        assertThat(stream.kinesis().describeLimits().shardLimit()).isEqualTo(1_000_000);
    }

    @Test
    void controlPlaneRatesAreASettingOfTheirOwn() {
        try (Server server =
                Launch.on(data).withFrozenClock().with("--control-plane-rates").start()) {
            KinesisClient kinesis = server.kinesisWithoutRetries();
            TestStream stream = TestStream.create(kinesis, 1);
            kinesis.describeLimits();
            for (int call = 0; call < 10; call++) {
                kinesis.describeStream(request -> request.streamName(stream.name()));
                stream.put("The data plane is not affected.");
            }

            assertOverLimit(kinesis::describeLimits);
            assertOverLimit(() -> kinesis.describeStream(request -> request.streamName(stream.name())))
                    .isEqualTo("Rate exceeded for stream %s.", stream.inAccount());
            server.advanceClock(Duration.ofSeconds(1));
            assertThat(kinesis.describeLimits().openShardCount()).isOne();
        }
    }

    private Launch limited() {
        return Launch.on(data).with("--limits", "aws");
    }
}
