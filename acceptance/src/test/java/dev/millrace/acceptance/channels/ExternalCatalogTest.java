package dev.millrace.acceptance.channels;

import static dev.millrace.acceptance.harness.ChannelRequest.EVENT_SCHEMA;
import static dev.millrace.acceptance.harness.ChannelRequest.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.destinations.DataBackup;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;

/** One server delivers, and another is its S3 service and its REST catalog. */
class ExternalCatalogTest {
    private final Lakehouse remote = Lakehouse.local(Server.shared());

    @TempDir
    private Path data;

    @Test
    void commitsOfUnknownOutcomeDeliverEachRecordOnceAndLeaveNoFileBehind() throws IOException {
        try (CatalogGateway gateway = new CatalogGateway(remote.server());
                Server server = launch(gateway)
                        .with("--iceberg-credential", CatalogGateway.CREDENTIAL)
                        .with("--iceberg-scope", "tables")
                        .start()) {
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            TestChannel channel = request(server, stream).create(new Lakehouse(server, remote.s3()));

            gateway.plan(CatalogGateway.CommitFault.MISREPORTED);
            putAndFail(stream, 0, channel);
            channel.flush();

            gateway.plan(CatalogGateway.CommitFault.REPLY_LOST);
            putAndFail(stream, 1, channel);
            channel.flush();

            gateway.plan(CatalogGateway.CommitFault.HELD_BACK);
            putAndFail(stream, 2, channel);
            channel.flush();
            assertThat(gateway.release())
                    .as("a commit that comes after its replay")
                    .isEqualTo(409);

            gateway.plan(CatalogGateway.CommitFault.HELD_BACK);
            putAndFail(stream, 3, channel);
            assertThat(gateway.release())
                    .as("a commit that comes just before its replay")
                    .isEqualTo(200);
            channel.flush();

            gateway.plan(CatalogGateway.CommitFault.HELD_BACK);
            putAndFail(stream, 4, channel);
            channel.close();
            assertThat(gateway.release())
                    .as("a commit that comes after the channel is deleted")
                    .isEqualTo(409);

            assertThat(channel.via(remote).ids()).containsExactlyInAnyOrder(0L, 1L, 2L, 3L, 4L);
            assertThat(channel.tableFiles(".parquet")).hasSize(5);
            server.raw().get("/iceberg/v1/config").assertCatalogError(404).contains(gateway.url());
        }
    }

    @ParameterizedTest
    @CsvSource({CatalogGateway.TOKEN + ", ACTIVE", "wrong, CREATING"})
    void theTokenDecidesWhetherATableCanBeMade(String token, ChannelStatus status) throws IOException {
        try (CatalogGateway gateway = new CatalogGateway(remote.server());
                Server server = launch(gateway)
                        .with("--iceberg-token", token)
                        .with("--iceberg-warehouse", ChannelRequest.TABLE_BUCKET_ARN)
                        .start()) {
            TestChannel channel = request(server, TestStream.createOnDemand(server.kinesis()))
                    .with(request ->
                            request.table.tableBucketARN("arn:aws:s3tables:us-east-1:000000000000:bucket/unused"))
                    .submit(new Lakehouse(server, remote.s3()));

            channel.tryFlush();

            assertThat(channel.status()).isEqualTo(status);
            assertThat(remote.server().raw().get(channel.tablePath()).status())
                    .isEqualTo(status == ChannelStatus.ACTIVE ? 200 : 404);
        }
    }

    @Test
    void tokensMayComeFromAnIdentityProvider() throws IOException {
        try (CatalogGateway gateway = new CatalogGateway(remote.server());
                Server server = launch(gateway)
                        .with("--iceberg-credential", CatalogGateway.CREDENTIAL)
                        .with("--iceberg-scope", "tables")
                        .with("--iceberg-token-url", gateway.moveTokens())
                        .start()) {
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            TestChannel channel = request(server, stream).create(new Lakehouse(server, remote.s3()));

            deliver(stream, channel, 0, 1);

            assertThat(channel.via(remote).total("records")).isEqualTo(1);
        }
    }

    /** The catalog is a server that checks signatures. The warehouse's ARN is escaped in each path, and the schema is not ASCII. */
    @ParameterizedTest
    @CsvSource({"s3tables, ''", "glue, ''", "glue, s3://deliveries/database/"})
    void callsAreSignedAndGlueIsToldTheLocation(String service, String ofDatabase) {
        Lakehouse secured = Lakehouse.local(Server.secured());
        secured.s3().createBucket(request -> request.bucket(Lakehouse.BUCKET));
        String namespace = "n" + UUID.randomUUID().toString().replace("-", "");
        String namespaces = "/iceberg/v1/" + URLEncoder.encode(ChannelRequest.TABLE_BUCKET_ARN, UTF_8) + "/namespaces";
        if (!ofDatabase.isEmpty()) {
            RawClient raw = secured.server().raw();
            raw.send(raw.as("test", namespaces)
                            .header("Content-Type", "application/json")
                            .POST(HttpRequest.BodyPublishers.ofString(
                                    "{\"namespace\": [\"%s\"], \"properties\": {\"location\": \"%s\"}}"
                                            .formatted(namespace, ofDatabase))))
                    .success();
        }
        try (Server server = Launch.on(data)
                .with("--s3-endpoint", secured.server().endpoint())
                .with("--iceberg-catalog", secured.server().endpoint().resolve("/iceberg"))
                .with("--iceberg-signing-name", service)
                .with("--iceberg-warehouse", ChannelRequest.TABLE_BUCKET_ARN)
                .start()) {
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            TestChannel channel = ChannelRequest.toTable(
                            server,
                            stream,
                            EVENT_SCHEMA.replaceFirst("\"properties\": ?\\{", "$0\"größe\": {\"type\": \"string\"}, "))
                    .with(request -> request.table
                            .namespace(namespace)
                            .tableBucketARN(ChannelRequest.TABLE_BUCKET_ARN + "-of-channel"))
                    .create(new Lakehouse(server, secured.s3()));

            deliver(stream, channel, 0, 1);

            JsonNode table = secured.server()
                    .raw()
                    .get(namespaces + "/" + namespace + "/tables/" + channel.name())
                    .success()
                    .get("metadata");
            String unlessGiven = (service.equals("glue") ? "s3://lake-of-channel/" : "s3://lake/") + namespace + "/";
            assertThat(table.get("location").asText())
                    .startsWith((ofDatabase.isEmpty() ? unlessGiven : ofDatabase) + channel.name() + "/");
            assertThat(table.at("/snapshots/0/summary/total-records").asInt()).isEqualTo(1);
            assertThat(table.get("schemas").toString()).contains("größe");
        }
    }

    @Test
    void aCatalogThatHidesOrForbidsATableHoldsTheChannelUpOnlyMeanwhile() throws IOException {
        try (CatalogGateway gateway = new CatalogGateway(remote.server());
                Server server = launch(gateway)
                        .with("--iceberg-token", CatalogGateway.TOKEN)
                        .start()) {
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            gateway.refuseWith(404);
            TestChannel channel = request(server, stream).submit(new Lakehouse(server, remote.s3()));
            assertThat(channel.tryFlush()).isPresent();
            gateway.refuseWith(0);
            channel.tryFlush();

            for (int status : List.of(404, 403)) {
                gateway.refuseWith(status);
                stream.put(event(status));
                assertThat(channel.tryFlush().orElseThrow()).contains(channel.name());
                assertThat(channel.status()).isEqualTo(ChannelStatus.ACTIVE);
                gateway.refuseWith(0);
                channel.flush();
            }

            assertThat(channel.via(remote).total("records")).isEqualTo(2);
        }
    }

    @Tag("integration")
    @Tag("embedded")
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void everyRecordThatIsPutAfterARestoreArrives(boolean embeddedCatalog) throws IOException {
        try (CatalogGateway gateway = new CatalogGateway(remote.server())) {
            Supplier<Launch> launch = () -> embeddedCatalog
                    ? launch(gateway).without("--iceberg-catalog")
                    : launch(gateway).with("--iceberg-token", CatalogGateway.TOKEN);
            try (Server first = launch.get().inOwnProcess().start()) {
                TestStream stream = TestStream.createOnDemand(first.kinesis());
                TestChannel channel = request(first, stream).create(new Lakehouse(first, remote.s3()));
                DataBackup backup = DataBackup.of(first);
                // After 12 commits, the metadata file that the embedded catalog's backup names is deleted.
                int before = embeddedCatalog ? 12 : 2;
                deliver(stream, channel, 0, before);

                try (Server restored = backup.restore(launch.get())) {
                    TestChannel again = channel.via(new Lakehouse(restored, remote.s3()));
                    deliver(new TestStream(restored.kinesis(), stream.name()), again, before, before + 3);

                    assertThat((embeddedCatalog ? again : channel.via(remote)).total("records"))
                            .isEqualTo(before + 3);
                    assertThat(restored.log()).containsOnlyOnce("Records that the backup still held may arrive twice");
                }
            }
        }
    }

    private static void deliver(TestStream stream, TestChannel channel, int from, int to) {
        for (int id = from; id < to; id++) {
            stream.put(event(id));
            channel.flush();
        }
    }

    /** The clock stands still, so a failed delivery is tried again only by a flush. */
    private Launch launch(CatalogGateway gateway) {
        remote.s3().createBucket(request -> request.bucket(Lakehouse.BUCKET));
        return Launch.on(data)
                .withFrozenClock()
                .with("--s3-endpoint", remote.server().endpoint())
                .with("--iceberg-catalog", gateway.url());
    }

    private static ChannelRequest request(Server server, TestStream stream) {
        return ChannelRequest.toTable(server, stream, EVENT_SCHEMA);
    }

    private static void putAndFail(TestStream stream, int id, TestChannel channel) {
        stream.put(event(id));
        assertThat(channel.tryFlush().orElseThrow()).contains("Timed out");
    }
}
