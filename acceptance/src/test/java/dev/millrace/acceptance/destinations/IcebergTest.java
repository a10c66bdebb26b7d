package dev.millrace.acceptance.destinations;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static dev.millrace.acceptance.harness.TestFirehose.query;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.IcebergTable;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Memory;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.Tools;
import java.io.IOException;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The tables' catalog is a second server, which shares the buckets and so has them embedded. PyIceberg takes seconds to start, so
 * it makes one table, whose schema and partitions the others copy, and reads only the table that has every type.
 */
@Tag("integration")
class IcebergTest extends DestinationSuite {
    private static final String CATALOG = "CatalogConfiguration: {CatalogARN: 'arn:aws:glue:us-east-1:" + Server.ACCOUNT
            + ":catalog/s3tablescatalog/lake'}";

    private static final String ROOT = "/iceberg/v1/" + URLEncoder.encode(ChannelRequest.TABLE_BUCKET_ARN, UTF_8);

    private Server catalog;
    private JsonNode template;

    @Override
    int start() throws IOException {
        Tools.require("table-readers", "");
        Path own = Repository.newScratchDirectory();
        catalog = Launch.on(own).start();
        catalog.s3().createBucket(request -> request.bucket("lake"));
        Launch.on(data).start().close();
        Files.createSymbolicLink(data.resolve("buckets"), own.resolve("buckets"));
        engine("create", "template");
        template = table(catalog, "template").metadata();
        return catalog.port();
    }

    @AfterAll
    void stop() {
        if (catalog != null) {
            catalog.close();
        }
    }

    @Override
    void change(Launch flags) {
        flags.with("--iceberg-catalog", "http://127.0.0.1:" + proxy.port() + "/iceberg");
    }

    @Override
    String configuration(int proxyPort) {
        return "";
    }

    @Override
    String type() {
        return "Iceberg";
    }

    @Override
    String prepare(String stream) {
        createTable(catalog, tableOf(stream));
        return CATALOG + ", DestinationTableConfigurationList: [{DestinationDatabaseName: 'db', DestinationTableName: '"
                + tableOf(stream) + "'}]";
    }

    @Override
    List<Long> arrived(TestFirehose hose) {
        return idsIn(tableOf(hose.name()));
    }

    @Override
    void assertErrorFormat(TestFirehose hose) {
        assertThat(errorWith(hose, "iceberg-failed").get("errorCode").asText()).isEqualTo("Iceberg.CommitFailed");
    }

    @Override
    void assertRestoreWasHarmless(TestFirehose hose) {
        assertThat(server.log()).contains("may arrive twice");
    }

    @Test
    void aTableThatIsRenamedAndRenamedBackLosesNothing() throws Exception {
        try (TestFirehose hose = create("")) {
            rename(tableOf(hose.name()), "aside");
            assertThat(hose.put(event(1)).tryFlush()).singleElement().asString().contains("has no table");

            rename("aside", tableOf(hose.name()));

            assertThat(arrived(hose.flush())).containsExactly(1L);
            assertThat(failed(hose)).isEmpty();
        }
    }

    @Test
    void aTableMustExistWhenItIsFirstListed() throws Exception {
        String list =
                "DestinationTableConfigurationList: [{DestinationDatabaseName: '%s', DestinationTableName: '%s'}]";
        String refusal = "Role " + TestFirehose.ROLE
                + " is not authorized to perform: glue:GetTable for the given table or the table does not exist.";
        try (TestFirehose hose = create("")) {
            for (Server either : List.of(server, catalog)) {
                for (String database : List.of("db", "absent")) {
                    assertInvalid(() -> TestFirehose.named(Lakehouse.local(either))
                                    .submit(
                                            "IcebergDestinationConfiguration: {RoleARN: '%s', S3Configuration: {%s}, %s, %s}"
                                                    .formatted(
                                                            TestFirehose.ROLE,
                                                            TestFirehose.BUCKET,
                                                            CATALOG,
                                                            list.formatted(database, "absent"))))
                            .isEqualTo(refusal);
                }
            }
            assertInvalid(() -> hose.update("IcebergDestinationUpdate: {" + list.formatted("db", "absent") + "}"))
                    .isEqualTo(refusal);

            rename(tableOf(hose.name()), "gone");
            hose.update("IcebergDestinationUpdate: {RetryOptions: {DurationInSeconds: 7}, "
                    + list.formatted("db", tableOf(hose.name())) + "}");

            assertThat(hose.describe().versionId()).isEqualTo("2");
        }
    }

    @Test
    void aDeclaredStreamWaitsForItsTable(@TempDir Path scratch) throws IOException {
        Path file = Files.writeString(
                scratch.resolve("millrace.yaml"), """
                firehose-streams:
                  declared:
                    IcebergDestinationConfiguration: {RoleARN: '%s', S3Configuration: {%s}, %s,
                      DestinationTableConfigurationList: [{DestinationDatabaseName: db, DestinationTableName: late}]}
                """.formatted(TestFirehose.ROLE, TestFirehose.PLACE, CATALOG));
        try (Server own = Launch.on(Repository.newScratchDirectory())
                .with("--config", file)
                .start()) {
            createTable(own, "late");

            new TestFirehose(Lakehouse.local(own), "declared").put(event(1)).flush();

            assertThat(rowCounts(own, "late")).containsExactly("1");
        }
    }

    @Test
    void aTableThatOnlyRecordsNameIsWaitedForButWrongNamesHoldUpTheStreamOnceAnHour() {
        try (Server own =
                Launch.on(Repository.newScratchDirectory()).withFrozenClock().start()) {
            TestFirehose hose = toNewTable(
                    own, "RetryOptions: {DurationInSeconds: 300}, " + processors(query("{destinationTableName: .to}")));

            assertThat(hose.putJson("{id: 1, to: 'late'}", "{id: 2, to: 'own'}", "{id: 3, to: 'absent'}")
                            .tryFlush())
                    .isNotEmpty();
            assertThat(rowCounts(own, "own")).containsExactly("1");
            createTable(own, "late");
            own.advanceClock(Duration.ofSeconds(301));
            hose.flush();
            assertThat(rowCounts(own, "late")).containsExactly("1");

            hose.putJson("{id: 4, to: 'other'}").flush();
            assertThat(hose.errors("iceberg-failed"))
                    .map(error -> idIn(TestFirehose.rawText(error))
                            + error.get("errorCode").asText())
                    .containsExactlyInAnyOrder("3Iceberg.NoSuchTable", "4Iceberg.NoSuchTable");

            own.advanceClock(Duration.ofHours(1));
            assertThat(hose.putJson("{id: 5, to: 'other'}").tryFlush()).isNotEmpty();
        }
    }

    @Test
    void ourOwnFailuresUseUpNoRetryTime(@TempDir Path scratch) throws IOException {
        Path fault = scratch.resolve("fault");
        try (Server faulty = Launch.on(Repository.newScratchDirectory())
                .withJvmOption("-DreadFaultFile=" + fault)
                .withFrozenClock()
                .start()) {
            TestFirehose hose =
                    toNewTable(faulty, "RetryOptions: {DurationInSeconds: 0}").put(event(1));
            for (String kind : List.of("storage", "defect")) {
                Files.writeString(fault, kind);
                assertThat(hose.tryFlush()).isNotEmpty();
                faulty.advanceClock(Duration.ofMinutes(10));
            }

            Files.delete(fault);
            // An attempt that began before may still fail.
            hose.tryFlush();
            hose.flush();

            assertThat(rowCounts(faulty, "own")).containsExactly("1");
            assertThat(hose.errors("")).isEmpty();
        }
    }

    @Tag("slow")
    @Test
    void recordsOfAMegabyteReachAUsersTableInASmallHeap() {
        try (Server small = Launch.on(Repository.newScratchDirectory())
                .withJvmOption("-Xmx512m")
                .withJvmOption(Memory.EXIT_WHEN_EXHAUSTED)
                .withFrozenClock()
                .start()) {
            TestFirehose hose = toNewTable(small, "BufferingHints: {SizeInMBs: 64, IntervalInSeconds: 900}");
            Random random = new Random(1);
            byte[] noise = new byte[750_000];
            for (int id = 0; id < 130; id++) {
                random.nextBytes(noise);
                hose.put("{\"id\": " + id + ", \"pairs\": {\"1\": \""
                        + Base64.getEncoder().encodeToString(noise) + "\"}}");
            }

            hose.flush();

            assertThat(rowCounts(small, "own")).contains("130");
        }
    }

    @Test
    void valuesAreTakenInEachSpellingAndSortedIntoTheTablesPartitions() throws Exception {
        try (TestFirehose hose = create("")) {
            hose.putJson(
                            "{id: 1, kind: 'a/../é', at: '2026-03-01T11:20:30.5+01:00', flag: 1, small: '7', real: '1.5', money: 1.5, day: '2026-03-01', time: '10:20:30', bytes: '-_8=',"
                                    + " uuid: '01234567-89ab-cdef-0123-456789abcdef', list: '[1, 2]', pairs: {'1': 'x'}, nested: {inner: 0.5}, extra: 1}",
                            "{id: '2', at: 1772360430000000, flag: 'false', money: '2', day: 20513, time: 1000000, bytes: '0xfbff', list: [3]}")
                    .putJson(IntStream.range(3, 13)
                            .mapToObj(id -> "{id: " + id + ", kind: 'k" + id % 6 + "'}")
                            .toArray(String[]::new))
                    .putJson(
                            "{kind: 'no id'}",
                            "{id: 1.5}",
                            "{id: 1, list: [null]}",
                            "{id: 1, money: 0.001}",
                            "{id: 1, at: 1798592523123}",
                            "{id: 1, kind: '" + "x".repeat(300) + "'}")
                    .flush();

            List<JsonNode> rows = engine("pyiceberg", tableOf(hose.name()))
                    .valueStream()
                    .sorted(Comparator.comparing(row -> row.get("id").asInt()))
                    .toList();
            assertThat(rows).hasSize(12);
            assertThat(rows.get(0).toString())
                    .isEqualTo(
                            json("{id: 1, kind: 'a/../é', at: '2026-03-01T10:20:30.500000+00:00', flag: true, small: 7, real: 1.5, money: '1.50', day: '2026-03-01', time: '10:20:30', bytes: 'fbff',"
                                            + " uuid: '01234567-89ab-cdef-0123-456789abcdef', list: [1, 2], pairs: {'1': 'x'}, nested: {inner: 0.5}}")
                                    .toString());
            assertThat(rows.get(1).toString())
                    .contains(
                            "\"2026-03-01T10:20:30+00:00\"", "\"2.00\"", "\"2026-03-01\"", "\"00:00:01\"", "\"fbff\"");
            assertThat(hose.errors(""))
                    .map(error -> error.get("errorCode").asText().replace("WithinRecord", ""))
                    .containsExactly(
                            "Iceberg.MissingColumn",
                            "Iceberg.MalformedField",
                            "Iceberg.MissingColumn",
                            "Iceberg.MalformedField",
                            "Iceberg.MalformedField",
                            "Iceberg.MalformedField");
            assertThat(hose.errors("").get(4).get("errorMessage").asText()).contains("looks like milliseconds");
        }
    }

    @Test
    void inTheEmbeddedCatalogAFunctionOverrulesJqAndOnlyInsertsAreMade() {
        Stream.of("left", "right").forEach(table -> createTable(catalog, table));
        TestFunction function = TestFunction.transforming(text -> TestFunction.ok(text)
                + (idIn(text) == 3 ? ", metadata: {otfMetadata: {destinationTableName: 'right'}}" : ""));
        try (TestFirehose hose = TestFirehose.named(Lakehouse.local(catalog)).create("""
                IcebergDestinationConfiguration: {RoleARN: '%s', %s, S3Configuration: {%s}, %s,
                  RetryOptions: {DurationInSeconds: 0}, DestinationTableConfigurationList: [
                  {DestinationDatabaseName: 'db', DestinationTableName: 'left'},
                  {DestinationDatabaseName: 'db', DestinationTableName: 'right', S3ErrorOutputPrefix: '~/right/'}]}""".formatted(
                TestFirehose.ROLE,
                CATALOG,
                TestFirehose.BUCKET,
                processors(
                        function.asProcessor(),
                        query("{destinationDatabaseName: \"db\", destinationTableName: .to, operation: .op}"))))) {
            hose.putJson(
                            "{id: 1, to: 'left'}",
                            "{id: 2, to: 'right', op: 'insert'}",
                            "{id: 3, to: 'left'}",
                            "{id: 4, to: 'left', op: 'delete'}",
                            "{id: 5, to: 'absent'}",
                            "{id: 6}",
                            "{id: 7, to: 'right', flag: 2}")
                    .flush();

            assertThat(List.of(idsIn("left"), idsIn("right"))).containsExactly(List.of(1L), List.of(2L, 3L));
            assertThat(hose.errors("iceberg-failed"))
                    .map(error -> idIn(TestFirehose.rawText(error))
                            + error.get("errorCode").asText())
                    .containsExactlyInAnyOrder(
                            "4Iceberg.UnsupportedOperation", "5Iceberg.NoSuchTable", "6Iceberg.InvalidTableName");
            assertThat(hose.lines("right/iceberg-failed/")).hasSize(1);
        }
    }

    /** Makes a table in the server's own catalog, and a stream to it with these members besides. */
    private TestFirehose toNewTable(Server own, String members) {
        createTable(own, "own");
        return TestFirehose.named(Lakehouse.local(own))
                .create("""
                IcebergDestinationConfiguration: {RoleARN: '%s', %s, S3Configuration: {%s}, %s,
                  DestinationTableConfigurationList: [{DestinationDatabaseName: 'db', DestinationTableName: 'own'}]}""".formatted(TestFirehose.ROLE, CATALOG, TestFirehose.BUCKET, members));
    }

    /** Returns how many rows each snapshot of a table has. */
    private static List<String> rowCounts(Server own, String table) {
        return table(own, table).metadata().findValuesAsText("total-records");
    }

    private void createTable(Server owner, String name) {
        assertThat(post(owner, "/namespaces", "{namespace: ['db']}").status()).isIn(200, 409);
        post(
                        owner,
                        "/namespaces/db/tables",
                        "{name: '%s', schema: %s, 'partition-spec': %s}"
                                .formatted(name, template.at("/schemas/0"), template.at("/partition-specs/0")))
                .success();
    }

    private void rename(String from, String to) {
        String body = "{source: {namespace: ['db'], name: '%s'}, destination: {namespace: ['db'], name: '%s'}}"
                .formatted(from, to);
        assertThat(post(catalog, "/tables/rename", body).status()).isEqualTo(204);
    }

    private static RawClient.Reply post(Server owner, String route, String body) {
        return owner.raw()
                .send(HttpRequest.newBuilder(owner.endpoint().resolve(ROOT + route))
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString(json(body).toString())));
    }

    private List<Long> idsIn(String name) {
        return table(catalog, name).ids();
    }

    private static IcebergTable table(Server owner, String name) {
        return new IcebergTable(Lakehouse.local(owner), "db", name);
    }

    private JsonNode engine(String command, String table) {
        return TestChannel.engine(command, catalog.endpoint(), ChannelRequest.TABLE_BUCKET_ARN, "db." + table);
    }

    private static String tableOf(String stream) {
        return stream.replace('-', '_');
    }
}
