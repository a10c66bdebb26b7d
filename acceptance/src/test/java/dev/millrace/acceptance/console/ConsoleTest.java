package dev.millrace.acceptance.console;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.ChannelRequest.EVENT_SCHEMA;
import static dev.millrace.acceptance.harness.ChannelRequest.event;
import static dev.millrace.acceptance.harness.TestStream.entry;
import static dev.millrace.acceptance.harness.TestStream.shardId;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Aggregates;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.math.BigInteger;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/** The console, used in a real browser. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("integration")
class ConsoleTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)></td><b>\"'&amp;";

    private Browser browser;
    private Server server;

    @BeforeAll
    void start() {
        browser = new Browser();
        server = Launch.on(Repository.newScratchDirectory())
                .with("--limits", "aws")
                .withFrozenClock()
                .start();
    }

    @AfterEach
    void theBrowserLogsNoErrorAndNoTextBecameMarkup() {
        assertThat(browser.consoleErrors()).isEmpty();
        assertThat(browser.texts("img, b")).isEmpty();
    }

    @AfterAll
    void stop() {
        try (Browser open = browser;
                Server running = server) {
            assertThat(running == null ? "" : running.filteredLog()).doesNotContain("A route failed");
        }
    }

    @Test
    void aBrowserIsSentToTheConsoleWhichSaysWhenItIsEmptyAndWhenTheServerIsGone(@TempDir Path data) {
        try (Server fresh = Launch.on(data).start()) {
            browser.open(fresh.endpoint().toString());
            browser.awaitText(".empty", "has no streams", "--endpoint-url " + fresh.endpoint());
            assertThat((List<?>) browser.run("return performance.getEntriesByType('resource').map(one => one.name)"))
                    .isNotEmpty()
                    .allMatch(url -> url.toString().startsWith(fresh.endpoint() + "/_millrace/"));
            Map.of("Consumers", "No fan-out consumer", "Deliveries", "No channel", "Cost", "nothing to price")
                    .forEach((page, text) -> {
                        browser.click("nav a", page);
                        browser.awaitText(".empty", text);
                    });
            browser.click("nav a", "Streams");
            TestStream stream = TestStream.create(fresh.kinesis(), 1);
            browser.awaitText("tbody tr", stream.name());
        }

        browser.awaitText("[role=alert]", "The server does not answer", "out of date");
        assertThat(browser.texts("tbody tr")).hasSize(1);
        browser.open("about:blank");
    }

    @Test
    void aMissingStreamIsNamedAsText() {
        browser.open(server, "stream?region=us-east-1&stream=" + URLEncoder.encode(MARKUP, UTF_8));

        browser.awaitText("[role=alert]", MARKUP, "not found");
        assertThat(browser.texts("img, b")).isEmpty();
        browser.open("about:blank");
    }

    @Test
    void aStreamShowsItsRatesItsHotKeyAndItsShardsByKeyboard() {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        stream.split(0, BigInteger.ONE.shiftLeft(127));
        String hotShard = stream.putAll(Collections.nCopies(500, entry(MARKUP, new byte[4000])))
                .records()
                .get(0)
                .shardId();
        server.advanceClock(Duration.ofSeconds(5));

        browser.open(server, "streams");
        browser.awaitText("tbody tr", stream.name(), "Writes throttled");
        browser.press("/", stream.name(), Keys.TAB, Keys.ENTER);

        browser.awaitText(".chart", "Records a second", "51.8 written");
        browser.awaitText("[aria-label='Hottest keys'] tbody tr", MARKUP, "500", "241");
        browser.awaitText(".shard", hotShard, "Throttled 241");
        assertThat(browser.texts(".bar.throttled")).hasSize(1);
        browser.find(".shard-map", "").sendKeys(Keys.ARROW_DOWN);
        browser.awaitText(".shard", shardId(0), "closed", "Children");
        browser.press(Keys.ARROW_UP, Keys.ARROW_RIGHT);
        browser.awaitText(".shard", shardId(2), "Parents");
        browser.find(".plot", "").sendKeys(Keys.ARROW_LEFT);
        browser.awaitText(".chart", "Records a second", "5 s ago", "0 written");
    }

    @Test
    void recordsAreDecodedAndStayText() throws IOException {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        UUID version = UUID.fromString(server.glue()
                .createSchema(schema -> schema.schemaName("framed")
                        .dataFormat("JSON")
                        .compatibility("NONE")
                        .schemaDefinition(EVENT_SCHEMA))
                .schemaVersionId());
        byte[] json = "{\"id\":12345678901234567890.10}".getBytes(UTF_8);
        byte[] framed = ByteBuffer.allocate(18 + json.length)
                .put(new byte[] {3, 0})
                .putLong(version.getMostSignificantBits())
                .putLong(version.getLeastSignificantBits())
                .put(json)
                .array();
        stream.putAll(List.of(
                entry(MARKUP, MARKUP.getBytes(UTF_8)),
                entry("aggregate", Aggregates.of(List.of(MARKUP), framed, MARKUP.getBytes(UTF_8))),
                entry("binary", new byte[] {0, -1}),
                entry("large", "é".repeat(20_000).getBytes(UTF_8))));

        browser.open(server, recordsOf(stream));

        browser.awaitText("summary", MARKUP + " 43 B " + MARKUP);
        browser.awaitText("summary", "Binary", "00 ff");
        browser.click("summary", "2 user records");
        browser.awaitText(
                ".inner li",
                "Key " + MARKUP,
                "Schema: framed, version 1 (JSON)",
                "{ \"id\": 12345678901234567890.10 }");
        browser.click("summary", "large");
        browser.awaitText(".folded", "Only the start of 40 kB");
    }

    @Test
    void theRecordBrowserSeeksByTimePutsAndTailsThroughAReshard() {
        TestStream stream = TestStream.create(server.kinesis(), 2);
        stream.put("early");
        Instant later = server.advanceClock(Duration.ofMinutes(1));
        stream.put("late");

        browser.open(server, recordsOf(stream));
        browser.awaitText("summary", "early");
        browser.run(
                "document.querySelector('[name=time]').value = arguments[0]",
                later.toString().substring(0, 19));
        browser.click("button", "Seek");
        eventually()
                .untilAsserted(() -> assertThat(browser.texts(".records summary"))
                        .singleElement()
                        .asString()
                        .endsWith("late"));

        browser.click("button", "Tail");
        browser.awaitText(".empty", "Waiting for new records");
        stream.merge(0, 1);
        browser.click("summary", "Put a test record");
        browser.fill("[name=key]", "clé");
        browser.fill("[name=data]", "déjà " + MARKUP);
        browser.click("button", "Put record");

        browser.awaitText("[role=status]", "Stored in " + shardId(2));
        browser.awaitText(".records summary", "clé", "déjà " + MARKUP);
        assertThat(stream.readTexts()).containsExactly("early", "late", "déjà " + MARKUP);
    }

    @Test
    void aStuckChannelSaysWhyAndItsDeadLettersLeadToTheirRecords() throws IOException {
        TestStream stream = TestStream.createOnDemand(server.kinesis());
        try (TestChannel channel =
                ChannelRequest.toTable(server, stream, EVENT_SCHEMA).create(Lakehouse.local(server))) {
            Path obstacle = Files.createFile(
                    server.data().resolve("buckets").resolve(Lakehouse.BUCKET).resolve(channel.name()));
            stream.put(event(1));
            stream.put(MARKUP);
            server.advanceClock(Duration.ofMinutes(10));

            browser.open(server, "deliveries");
            browser.awaitText("tbody tr", channel.name(), "Failing", "10 min");
            browser.click("a", channel.name());
            browser.awaitText("[role=alert]", "a file is where a directory is needed");

            Files.delete(obstacle);
            browser.click("#flush", "");
            browser.awaitText("[role=status]", "Everything is delivered");
            browser.awaitText(
                    "[aria-label='Recent output'] tr",
                    "snapshot " + channel.metadata().get("current-snapshot-id"),
                    "1 row");
            browser.click("summary", "DESERIALIZATION_ERROR");
            browser.click("a", "Show the record");
            browser.awaitText("details[open] pre", MARKUP);
        }
    }

    @Test
    void consumersOfEveryKindShowTheirLag() {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        String checkpoint = stream.put("done").sequenceNumber();
        stream.put("waiting");
        stream.register("pushed-to");
        TestFunction function = TestFunction.replying(call -> TestFunction.thrown());
        String trigger = server.lambda()
                .createEventSourceMapping(request -> request.eventSourceArn(stream.arn())
                        .functionName(function.name())
                        .startingPosition("TRIM_HORIZON"))
                .uuid();
        DynamoDbClient leases = server.client(DynamoDbClient.builder());
        leases.createTable(request -> Json.fill(request.tableName("billing"), Json.json("""
                {BillingMode: 'PAY_PER_REQUEST', KeySchema: [{AttributeName: 'leaseKey', KeyType: 'HASH'}],
                 AttributeDefinitions: [{AttributeName: 'leaseKey', AttributeType: 'S'}]}""")));
        leases.putItem(request -> request.tableName("billing")
                .item(Map.of(
                        "leaseKey",
                        AttributeValue.fromS(shardId(0)),
                        "checkpoint",
                        AttributeValue.fromS(checkpoint),
                        "leaseOwner",
                        AttributeValue.fromS("worker"))));
        server.advanceClock(Duration.ofMinutes(3));

        browser.open(server, "consumers");

        browser.awaitText("tbody tr", "billing KCL " + stream.name(), "1 worker, 1 lease", "3 min");
        browser.awaitText("tbody tr", function.name(), "Failing", "3 min");
        browser.awaitText("tbody tr", "pushed-to Fan-out", "Not subscribed");
        server.lambda().deleteEventSourceMapping(request -> request.uuid(trigger));
    }

    @Test
    void theCostPageComparesThePlans() {
        TestStream stream = TestStream.create(server.kinesis(), 2);
        stream.putAll(TestStream.entries(500, 1000));
        server.advanceClock(Duration.ofMillis(500));
        stream.readAll();

        browser.open(server, "cost");

        browser.awaitText("summary", stream.name(), "$47.09", "$339.84", "$375.84");
        browser.click("summary", stream.name());
        browser.awaitText(".folded article", "Provisioned Cheapest", "$34.84 pays for rounding");
    }

    @Test
    void theThemeCanBeChosenAndIsRemembered() {
        Supplier<Object> background = () -> browser.run("return getComputedStyle(document.body).backgroundColor");
        browser.open(server, "streams");
        browser.click("#theme", "system");
        Object light = background.get();

        browser.press(Keys.ENTER);
        browser.open(server, "streams");

        browser.awaitText("#theme", "dark");
        assertThat(background.get()).isNotEqualTo(light);
    }

    /** Speed is in the benchmarks. This holds what it rests on: a page's size, and that a refresh rebuilds nothing. */
    @Test
    void aThousandShardsMakeASmallPageThatRefreshesInPlace() {
        TestStream stream = TestStream.create(server.kinesis(), 1000);
        String hot =
                stream.putAll(TestStream.entries(500, 100)).records().get(0).shardId();
        stream.putAll(IntStream.range(0, 500)
                .mapToObj(index -> entry("key-" + index, new byte[1]))
                .toList());

        browser.open(server, "stream?region=us-east-1&stream=" + stream.name());

        browser.awaitText(".shard", hot);
        assertThat(browser.texts(".cell")).hasSize(1000);
        assertThat((Long) browser.run("return document.querySelectorAll('*').length"))
                .isLessThan(2000);
        browser.find(".shard-map", "").sendKeys(Keys.END);
        browser.run("window.cell = document.querySelector('.cell')");
        stream.putAll(Collections.nCopies(499, entry("fresh", new byte[1])));
        browser.awaitText("[aria-label='Hottest keys'] tr", "fresh");
        assertThat(browser.run("return window.cell.isConnected && document.activeElement.matches('.shard-map')"))
                .isEqualTo(true);
        browser.awaitText(".shard", shardId(999));
        browser.click(".tabs a", "Records");
        browser.awaitText("button", "Next page");
        assertThat(browser.texts(".records summary")).hasSize(50);
    }

    @Test
    void aKeyAndItsSecretSignIn() {
        Server secured = Server.secured();
        TestStream stream = TestStream.create(secured.kinesis(), 1);

        browser.open("http://test:test@127.0.0.1:" + secured.port() + "/_millrace/#/stream?region=us-east-1&stream="
                + stream.name());

        browser.awaitText(".summary", "1 open shard");
    }

    private static String recordsOf(TestStream stream) {
        return "records?region=us-east-1&stream=" + stream.name();
    }
}
