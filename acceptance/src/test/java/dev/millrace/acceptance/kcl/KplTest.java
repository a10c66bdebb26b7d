package dev.millrace.acceptance.kcl;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TcpProxy;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/** The real KPL, which speaks only TLS and is given the server's certificate to trust. Its signatures are checked. */
@Tag("integration")
class KplTest {
    @Test
    void everyInnerRecordReachesEveryReaderThroughThrottlingAndAReshard(@TempDir Path data) throws IOException {
        try (Server server = new Users().launch(data).with("--limits", "aws").start();
                TcpProxy metrics = new TcpProxy(server.port())) {
            Lakehouse house = Lakehouse.local(server);
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            try (Application application = new Application(server, KclWorker.Retrieval.FAN_OUT, 1, stream);
                    TestFirehose firehose = TestFirehose.toS3(house, stream, "");
                    TestChannel channel = ChannelRequest.toObjects(stream)
                            .with(request -> request.records.recordFormatType("STRING"))
                            .create(house)) {
                // On a busy machine the KPL may be too slow to reach the shards' limits.
                server.raw().post("/_millrace/faults", """
                        {"rules": [{"operation": "PutRecords", "effect": "throttle", "perEntry": true, "count": 5}]}""").success();
                Program producer = Libraries.start(
                        KplProducer.class,
                        server.port(),
                        metrics.port(),
                        server.selfSignedCertificate(),
                        stream.name());

                assertThat(producer.awaitExit().successfulOutput()).contains("ProvisionedThroughputExceededException");
                assertThat(Libraries.problemsLoggedBy(producer)).isEmpty();
                assertThat(metrics.hasRelayedAny()).isTrue();

                assertThat(stream.shards())
                        .hasSize(4 + 8)
                        .allSatisfy(shard -> assertThat(firstRecords(stream, shard.shardId()))
                                .anyMatch(KplTest::isAggregate));
                channel.flush();
                assertHasEveryRecord(channel.lines());
                assertHasEveryRecord(firehose.flush().lines("data"));
                eventually()
                        .pollInterval(Duration.ofMillis(250))
                        .untilAsserted(() -> assertHasEveryRecord(application.processed()));
            }
            assertThat(server.filteredLog()).isEmpty();
        }
    }

    private static List<Record> firstRecords(TestStream stream, String shard) {
        return stream.page(stream.iterator(ShardIteratorType.TRIM_HORIZON, request -> request.shardId(shard)))
                .records();
    }

    private static boolean isAggregate(Record record) {
        return record.data().asByteBuffer().getInt() == 0xF3899AC2;
    }

    /** The KPL sends a record again if it landed in a shard that it did not expect, so some may come twice. */
    private static void assertHasEveryRecord(List<String> lines) {
        assertThat(lines.stream()
                        .map(line -> Integer.valueOf(line.strip()))
                        .distinct()
                        .sorted()
                        .toList())
                .isEqualTo(IntStream.range(0, KplProducer.RECORDS).boxed().toList());
    }
}
