package dev.millrace.acceptance.channels;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.ChannelRequest.EVENT_SCHEMA;
import static dev.millrace.acceptance.harness.ChannelRequest.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Memory;
import dev.millrace.acceptance.harness.Seaweed;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;
import software.amazon.awssdk.services.s3.S3Client;

class OutageTest {
    @TempDir
    private Path data;

    @Tag("slow")
    @Test
    void anS3ServiceThatIsAwayLosesNothingAndTheReasonShows() {
        try (Seaweed seaweed = new Seaweed();
                Server server = Launch.on(data)
                        .with("--s3-endpoint", seaweed.endpoint())
                        .start();
                S3Client s3 = Server.s3At(seaweed.endpoint())) {
            Lakehouse house = new Lakehouse(server, s3);
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            TestChannel objects = ChannelRequest.toObjects(stream).create(house);
            TestChannel table =
                    ChannelRequest.toTable(server, stream, EVENT_SCHEMA).create(house);
            seaweed.close();

            stream.put(event(1));
            TestChannel late = ChannelRequest.toObjects(TestStream.createOnDemand(server.kinesis()))
                    .submit(house);

            assertThat(List.of(objects, table, late)).allSatisfy(channel -> {
                assertThat(channel.tryFlush().orElseThrow())
                        .contains(seaweed.endpoint().toString(), "Connection refused");
                assertThat(server.log()).containsPattern(channel.arn() + " failed.*Connection refused");
            });
            assertThat(List.of(objects.status(), late.status()))
                    .containsExactly(ChannelStatus.ACTIVE, ChannelStatus.CREATING);
            assertThat(late.describe().channelStatusReason()).contains("Connection refused");

            stream.put(event(2));
            seaweed.start();
            eventually()
                    .until(() -> objects.tryFlush().isEmpty()
                            && table.tryFlush().isEmpty()
                            && late.tryFlush().isEmpty());

            assertThat(objects.lines()).containsExactlyInAnyOrder(event(1), event(2));
            assertThat(table.ids()).containsExactlyInAnyOrder(1L, 2L);
            assertThat(late.status()).isEqualTo(ChannelStatus.ACTIVE);
            assertThat(server.raw().get("/" + Lakehouse.BUCKET + "/ready").status())
                    .as("no local buckets")
                    .isEqualTo(501);
        }
    }

    @Test
    void whatExpiresDuringAnOutageIsCountedAndTheRestIsDelivered() throws IOException {
        try (Server server = Launch.on(data).withFrozenClock().start()) {
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            TestChannel channel = ChannelRequest.toObjects(stream).create(Lakehouse.local(server));
            Path obstacle = Files.createFile(
                    data.resolve("buckets").resolve(Lakehouse.BUCKET).resolve(channel.name()));
            stream.put("1");
            assertThat(channel.tryFlush().orElseThrow()).contains(obstacle + ": a file is where a directory is needed");
            stream.put("2");
            stream.put("3");
            server.advanceClock(Duration.ofHours(20));
            stream.put("4");

            server.advanceClock(Duration.ofHours(10));
            server.advanceClock(Duration.ofMinutes(1));
            Files.delete(obstacle);
            server.advanceClock(Duration.ofMinutes(1));

            assertThat(channel.lines()).containsExactly("4");
            assertThat(Pattern.compile("expiredRecords=(\\d+)")
                            .matcher(server.log())
                            .results()
                            .mapToInt(count -> Integer.parseInt(count.group(1)))
                            .sum())
                    .isEqualTo(3);
        }
    }

    @Test
    void aMomentsFailureAfterALongStopLosesNothing() throws IOException {
        try (Server server = Launch.on(data).withFrozenClock().start()) {
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            TestChannel channel = ChannelRequest.toObjects(stream).create(Lakehouse.local(server));
            Path obstacle = Files.createFile(
                    data.resolve("buckets").resolve(Lakehouse.BUCKET).resolve(channel.name()));
            stream.put("1");

            server.advanceClock(Duration.ofDays(3));
            server.advanceClock(Duration.ofMinutes(1));
            Files.delete(obstacle);
            server.advanceClock(Duration.ofMinutes(1));

            assertThat(channel.lines()).containsExactly("1");
        }
    }

    @Tag("slow")
    @Test
    void recordsThatInflateToAGigabyteDrainInASmallHeap() {
        String schema =
                EVENT_SCHEMA.replace("\"properties\": {", "\"properties\": {\"text\": {\"type\": \"string\"}, ");
        try (Server server = Launch.on(data)
                .withJvmOption("-Xmx512m")
                .withJvmOption(Memory.EXIT_WHEN_EXHAUSTED)
                .start()) {
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            ChannelRequest request = ChannelRequest.toTable(server, stream, schema)
                    .with(changed -> changed.records.recordFormatType("GSR_JSON"));
            TestChannel channel = request.create(Lakehouse.local(server));
            byte[] header = HexFormat.of()
                    .parseHex("0305"
                            + server.glue()
                                    .getSchemaByDefinition(find -> find.schemaId(id -> id.schemaArn(
                                                    request.records.build().gsrSchemaARN()))
                                            .schemaDefinition(schema))
                                    .schemaVersionId()
                                    .replace("-", ""));

            stream.putAll(IntStream.range(0, 100)
                    .mapToObj(id -> TestStream.entry(
                            "k",
                            deflated(
                                    header,
                                    event(id).replace("}", ", \"text\": \"" + id + "x".repeat(10_000_000) + "\"}"))))
                    .toList());
            channel.flush();

            assertThat(channel.total("records")).isEqualTo(100);
        }
    }

    private static byte[] deflated(byte[] header, String json) {
        ByteArrayOutputStream record = new ByteArrayOutputStream();
        record.writeBytes(header);
        try (OutputStream zlib = new DeflaterOutputStream(record, new Deflater(Deflater.BEST_SPEED))) {
            zlib.write(json.getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return record.toByteArray();
    }

    @Test
    void aDeadLetterThatCannotBeWrittenHoldsUpItsBatch() throws IOException {
        try (Server server = Launch.on(data).start()) {
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            TestChannel channel =
                    ChannelRequest.toTable(server, stream, EVENT_SCHEMA).create(Lakehouse.local(server));
            Path obstacle = Files.createFile(
                    data.resolve("buckets").resolve(Lakehouse.BUCKET).resolve(channel.name()));
            stream.put(event(1));
            stream.put("bad");

            assertThat(channel.tryFlush()).isPresent();
            assertThat(channel.total("records")).isZero();
            Files.delete(obstacle);
            channel.flush();

            assertThat(List.of(channel.total("records"), (long) channel.errors().size()))
                    .containsExactly(1L, 1L);
        }
    }
}
