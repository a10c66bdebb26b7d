package dev.millrace.acceptance.stored;

import static dev.millrace.acceptance.harness.Json.json;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestFunction;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The functions and destinations that a sample's deliveries call. The sample has only their names, which a
 * configuration file gives this run's addresses. Until {@link #recover}, they refuse whatever says "stuck".
 */
final class SampleStubs {
    static final String COLLECTOR = "https://collector.test";
    static final String SEARCH = "https://search.test";
    static final String SNOWFLAKE = "https://acme.snowflakecomputing.com";
    static final String REDSHIFT = "jdbc:redshift://cluster.example.us-east-1.redshift.amazonaws.com:5439/dev";
    /** The file declares a stream there, whose tag names the author. */
    static final String DECLARED_REGION = "ca-central-1";

    static final String FUNCTIONS = "arn:aws:lambda:us-east-1:" + Server.ACCOUNT + ":function:";

    /** The texts that the triggers' function has taken. */
    final List<String> handled = new CopyOnWriteArrayList<>();
    /** The texts that the HTTP endpoint has taken, each after the access key that it came with. */
    final List<String> collected = new CopyOnWriteArrayList<>();
    /** The lines of the bulk requests that the search domain has taken. */
    final List<String> indexed = new CopyOnWriteArrayList<>();

    /** The first line of the last bulk request, whether that was taken or not. */
    volatile String lastBulkAction;

    private final String author;
    private volatile boolean recovered;

    /** The transforming function adds {@code author} to each record, which shows in which run it was staged. */
    SampleStubs(String author) {
        this.author = author;
    }

    void recover() {
        recovered = true;
    }

    /** Without a broker, the {@link SourceTopic} has no address. */
    Path configuration(boolean withBroker) throws IOException {
        String root = "/stored-" + UUID.randomUUID();
        Map<String, String> endpoints = new HashMap<>(Map.of(
                COLLECTOR,
                StubServer.serve(root + "/collector", this::collect),
                SEARCH,
                StubServer.serve(root + "/search", this::index),
                SNOWFLAKE,
                StubServer.address() + root,
                REDSHIFT,
                StubServer.address().replace("http", "jdbc:postgresql") + "/dev"));
        if (withBroker) {
            endpoints.put(SourceTopic.CLUSTER, Kafka.shared().bootstrap());
        }
        Map<String, String> functions = Map.of(
                "transform", TestFunction.transforming(this::transform).url(),
                "handle", TestFunction.replying(this::handle).url());
        return Files.writeString(
                Repository.newScratchDirectory().resolve("millrace.yaml"),
                Json.of(Map.of(
                                "endpoints",
                                endpoints,
                                "functions",
                                functions,
                                "streams",
                                Map.of(
                                        "declared",
                                        Map.of(
                                                "region",
                                                DECLARED_REGION,
                                                "ShardCount",
                                                1,
                                                "Tags",
                                                Map.of("author", author))),
                                "secrets",
                                json("{login: {user: 'loader', private_key: 'unused'}}")))
                        .toString());
    }

    private String transform(String text) {
        if (!text.startsWith("{")) {
            return "result: 'ProcessingFailed'";
        }
        ObjectNode record = ((ObjectNode) json(text)).put("by", author);
        return TestFunction.ok(record + "\n") + ", metadata: {partitionKeys: {site: '"
                + record.path("site").asText("none") + "'}}";
    }

    private StubServer.Reply handle(StubServer.Call call) {
        return take(textsIn(call), handled, "null");
    }

    private StubServer.Reply collect(StubServer.Call call) {
        return take(
                textsIn(call).stream()
                        .map(text -> call.header("X-Amz-Firehose-Access-Key") + " " + text)
                        .toList(),
                collected,
                "{timestamp: 1, requestId: " + call.document().get("requestId") + "}");
    }

    private StubServer.Reply index(StubServer.Call call) {
        List<String> lines = call.text().lines().toList();
        lastBulkAction = lines.get(0);
        return take(lines, indexed, "{items: " + Collections.nCopies(lines.size() / 2, "{index: {status: 201}}") + "}");
    }

    private StubServer.Reply take(List<String> texts, List<String> taken, String reply) {
        if (!recovered && texts.stream().anyMatch(text -> text.contains("stuck"))) {
            return StubServer.Reply.of(503, "{}");
        }
        taken.addAll(texts);
        return StubServer.Reply.of(200, json(reply));
    }

    private static List<String> textsIn(StubServer.Call call) {
        return call.document().findValuesAsText("data").stream()
                .map(data -> new String(Base64.getDecoder().decode(data), UTF_8))
                .toList();
    }
}
