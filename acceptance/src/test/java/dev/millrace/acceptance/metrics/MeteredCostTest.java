package dev.millrace.acceptance.metrics;

import static dev.millrace.acceptance.harness.TestStream.entries;
import static dev.millrace.acceptance.harness.TestStream.shardId;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Subscriber;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.Shard;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

/** Real traffic on the test clock is priced as {@code millrace cost} prices its description. */
class MeteredCostTest {
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final String EXAMPLE = "--records-per-second 1000 --record-size 1KB ";

    private final Server server = Server.frozen();

    @Test
    void theExamplesTrafficCostsWhatItsEstimateSays() {
        TestStream stream = TestStream.create(server.kinesis(), 2);
        for (int second = 0; second < 10; second++) {
            writeForASecond(stream);
        }
        for (int shard = 0; shard < 2; shard++) {
            stream.readShard(shardId(shard));
        }

        JsonNode metered = metered("streams", stream.name());

        assertSamePlans(metered.get("plans"), estimate(EXAMPLE + "--consumers 1"));
        assertThat(metered.get("plans")
                        .valueStream()
                        .map(plan -> Math.round(plan.get("dollars").asDouble())))
                .containsExactly(47L, 340L, 3261L, 376L);
        assertThat(metered.get("cheapest").asText()).isEqualTo("Provisioned");
    }

    @Test
    void soDoFanOutLongRetentionAndAChannel() {
        TestStream stream = TestStream.createOnDemand(server.kinesis());
        stream.kinesis()
                .increaseStreamRetentionPeriod(
                        request -> request.streamName(stream.name()).retentionPeriodHours(720));
        String consumer = stream.register("reader");
        try (TestChannel channel = ChannelRequest.toObjects(stream)
                .with(request -> request.records.recordFormatType("BYTE_ARRAY"))
                .create(Lakehouse.local(server))) {
            String shard = writeForASecond(stream);
            try (Subscriber subscriber = new Subscriber(
                    server.subscribing(), consumer, shard, Subscriber.at(ShardIteratorType.TRIM_HORIZON))) {
                subscriber.records(1000);
            }
            channel.flush();

            assertSamePlans(
                    metered("streams", stream.name()).get("plans"),
                    estimate(EXAMPLE + "--fan-out-consumers 1 --retention 30d --to-s3"));
        }
    }

    @Test
    void aFirehoseStreamThatOnlyDeliversIsComparedWithAChannel() {
        TestStream stream = TestStream.create(server.kinesis(), 3);
        try (TestFirehose hose = TestFirehose.toS3(Lakehouse.local(server), stream, "")) {
            writeForASecond(stream);
            hose.flush();

            assertSamePlans(metered("streams", stream.name()).get("plans"), estimate(EXAMPLE + "--to-s3"));
        }
    }

    @Test
    void provisionedHasTheShardsThatTheBusiestMinuteNeeds() {
        TestStream stream = TestStream.create(server.kinesis(), 64);
        List<Shard> open = stream.openShards();
        for (int megabytes : List.of(64, 1)) {
            for (Shard shard : open.subList(0, megabytes)) {
                stream.put(
                        "x".repeat(1_000_000),
                        request -> request.explicitHashKey(shard.hashKeyRange().startingHashKey()));
            }
            server.advanceClock(Duration.ofHours(1));
        }

        JsonNode shards = metered("streams", stream.name()).at("/plans/0/lines/0");

        assertThat(shards.get("item").asText()).isEqualTo("Shards");
        assertThat(shards.get("quantity").asDouble()).isEqualTo(2 * 720);
    }

    @Test
    void soDoReadsOfOldRecords() {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        stream.kinesis()
                .increaseStreamRetentionPeriod(
                        request -> request.streamName(stream.name()).retentionPeriodHours(960));
        stream.putAll(entries(500, 1000));
        server.advanceClock(Duration.ofDays(30));
        stream.putAll(entries(100, 1000));
        stream.readAll();

        assertThat(metered("streams", stream.name())
                        .at("/plans/0/lines")
                        .valueStream()
                        .filter(line -> line.get("item").asText().startsWith("Reads of")))
                .singleElement()
                .satisfies(line -> assertThat(line.get("quantity").asDouble()).isCloseTo(0.0005, within(1e-9)));
    }

    @Test
    void soDoesAFirehoseStreamWhetherItTakesPutsOrReadsAStream() {
        Lakehouse house = Lakehouse.local(server);
        TestStream stream = TestStream.create(server.kinesis(), 1);
        try (TestFirehose direct = TestFirehose.toS3(house, "");
                TestFirehose reading = TestFirehose.toS3(house, stream, "")) {
            direct.putBytes(Collections.nCopies(500, new byte[1000]))
                    .putBytes(Collections.nCopies(500, new byte[1000]));
            writeForASecond(stream);
            reading.flush();

            assertThat(List.of(direct, reading))
                    .allSatisfy(hose -> assertThat(metered("firehoseStreams", hose.name())
                                    .at("/bill/dollars")
                                    .asDouble())
                            .isCloseTo(375.84, within(0.001)));
        }
    }

    @Test
    void partitioningIsBilledByWhatWasWritten() {
        try (TestFirehose hose = TestFirehose.toS3(
                Lakehouse.local(server),
                "DynamicPartitioningConfiguration: {Enabled: true}, BufferingHints: {SizeInMBs: 64, IntervalInSeconds: 60}, Prefix: '~/!{partitionKeyFromQuery:k}/', "
                        + TestFirehose.processors(TestFirehose.query("{k: .k}")))) {
            hose.putJson("{k: 'a'}", "{k: 'b'}", "{k: 'a'}");
            server.advanceClock(Duration.ofSeconds(10));
            assertThat(Metrics.of(server).with("name", hose.name()).get("firehose_active_partitions"))
                    .isEqualTo(2);
            hose.flush();

            Map<String, Double> quantities = new HashMap<>();
            metered("firehoseStreams", hose.name())
                    .at("/bill/lines")
                    .forEach(line -> quantities.put(
                            line.get("item").asText(), line.get("quantity").asDouble()));
            assertThat(quantities.get("Partitioned objects")).isCloseTo(2 * 259.2, within(1e-6));
            assertThat(quantities.get("Partitioning")).isCloseTo(27 * 259_200 / 1e9, within(1e-9));
            assertThat(quantities.get("jq")).isPositive();
        }
    }

    /** Returns the shard that has the records. */
    private String writeForASecond(TestStream stream) {
        stream.putAll(entries(500, 1000));
        PutRecordsResponse reply = stream.putAll(entries(500, 1000));
        assertThat(reply.failedRecordCount()).isZero();
        server.advanceClock(SECOND);
        return reply.records().get(0).shardId();
    }

    private JsonNode metered(String kind, String name) {
        return server.raw()
                .get("/_millrace/cost")
                .success()
                .get("regions")
                .valueStream()
                .flatMap(region -> region.get(kind).valueStream())
                .filter(one -> one.get("name").asText().equals(name))
                .findAny()
                .orElseThrow();
    }

    private static JsonNode estimate(String flags) {
        return Json.json(Cli.offline((Object[]) ("cost --json " + flags).split(" "))
                        .successfulOutput())
                .get("plans");
    }

    private static void assertSamePlans(JsonNode metered, JsonNode estimated) {
        assertThat(metered.equals(
                        (one, other) -> one.equals(other)
                                        || (one.isNumber() && Math.abs(one.asDouble() - other.asDouble()) < 1e-6)
                                ? 0
                                : 1,
                        estimated))
                .as("%s%nis%n%s", metered, estimated)
                .isTrue();
    }
}
