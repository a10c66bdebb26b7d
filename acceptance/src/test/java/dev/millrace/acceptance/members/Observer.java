package dev.millrace.acceptance.members;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Ports;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StandIn;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;

/**
 * Runs a stream for a while, and notes all that it sends anywhere, and when. S3 is a stand-in that takes everything, and
 * every other destination is one that always fails, so its requests, its retries and its errors all show.
 */
final class Observer implements AutoCloseable {
    static final String SECRET = "arn:aws:secretsmanager:us-east-1:" + Server.ACCOUNT + ":secret:";
    static final String CLUSTER = "jdbc:redshift://c.example.us-east-1.redshift.amazonaws.com:5439/dev";
    static final String FUNCTION = "arn:aws:lambda:us-east-1:" + Server.ACCOUNT + ":function:";

    private static final List<Duration> STEPS =
            Stream.of(0, 30, 100, 400, 4000, 4000).map(Duration::ofSeconds).toList();
    private static final Pattern UUID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    private static final Pattern VARYING = Pattern.compile("\\d{4}[/-]\\d\\d[\\d/-]*|\\d{10,}|\"attemptsMade\":\\d+");

    private final Map<String, Integer> firstSteps = new ConcurrentHashMap<>();
    private final Map<List<Object>, Map<String, Integer>> seen = new HashMap<>();
    private final Server server;
    private volatile int step;

    /** The records of a run. */
    enum Load {
        FEW,
        /** Log events in gzip. */
        LOGS,
        /** Over 1 MiB in all. */
        LARGE,
        /** Over 64 MiB that do not compress. */
        BULK
    }

    Observer() throws IOException {
        String root = StandIn.serveAtRoot(this::note);
        String address = root + "members";
        Path data = Repository.newScratchDirectory();
        Path file = Files.writeString(data.resolve("millrace.yaml"), """
                functions: {one: "%1$s/function/one", two: "%1$s/function/two", broken: "%1$s/broken"}
                endpoints:
                  https://one.test: %1$s/one
                  https://two.test: %1$s/two
                  https://acme.snowflakecomputing.com: %1$s/one
                  arn:aws:es:us-east-1:000000000000:domain/one: %1$s/one
                  arn:aws:es:us-east-1:000000000000:domain/two: %1$s/two
                  %2$s: jdbc:redshift://127.0.0.1:%3$d/dev
                secrets: {one: {api_key: a, hec_token: a}, two: {api_key: b, hec_token: b}}
                """.formatted(
                        address, CLUSTER, Ports.free(1).get(0)));
        server = Launch.on(data.resolve("data"))
                .with("--config", file)
                .with("--allow-hosts", "none")
                .with("--iceberg-catalog", "http://127.0.0.1:" + Ports.free(1).get(0))
                .with("--s3-endpoint", root)
                .withJvmOption("-Xmx2g")
                .withFrozenClock()
                .start();
    }

    Server server() {
        return server;
    }

    TestFirehose create(String shape, JsonNode members) {
        return new TestFirehose(Lakehouse.local(server), "observed").create(shape + ": " + members);
    }

    /** Returns each request that was made, with the step in which it first was. */
    Map<String, Integer> observe(String shape, JsonNode members, Load load) {
        return seen.computeIfAbsent(List.of(shape, members, load), key -> observeAfresh(shape, members, load));
    }

    Map<String, Integer> observeAfresh(String shape, JsonNode members, Load load) {
        firstSteps.clear();
        step = 0;
        try (TestFirehose hose = create(shape, members)) {
            put(load, hose);
            for (int index = 0; index < STEPS.size(); index++) {
                server.advanceClock(STEPS.get(index));
                step = index + 1;
            }
        }
        return new TreeMap<>(firstSteps);
    }

    @Override
    public void close() {
        server.close();
    }

    private static void put(Load load, TestFirehose hose) {
        Random random = new Random(1);
        Supplier<byte[]> large = () -> {
            byte[] bytes = new byte[load == Load.BULK ? 15_000 : 220_000];
            random.nextBytes(bytes);
            return ("{\"s\":\"" + Base64.getEncoder().encodeToString(bytes) + "\"}").getBytes(UTF_8);
        };
        switch (load) {
            case FEW ->
                hose.putJson("{s: 'x', k: 1}", "{S: 'x', k: 2, 'a.b': 1, t: 1000}", "{s: 'x', k: 1, other: 2}")
                        .put("{\"k\":3}|{\"k\":4}", "bad");
            case LOGS ->
                hose.putBytes(List.of(gzip("{\"messageType\":\"DATA_MESSAGE\",\"logEvents\":[{\"message\":\"m\"}]}")));
            case LARGE -> hose.putBytes(Stream.generate(large).limit(4).toList());
            case BULK ->
                IntStream.range(0, 22)
                        .forEach(batch ->
                                hose.putBytes(Stream.generate(large).limit(200).toList()));
        }
    }

    private static byte[] gzip(String text) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(text.getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    private StandIn.Reply note(StandIn.Call call) throws IOException {
        String path = call.uri().getPath();
        if (!call.method().equals("HEAD")
                && !call.uri().toString().contains("uploads&")
                && !call.method().equals("DELETE")
                && !path.endsWith("/hostname")) {
            String headers = Stream.of(
                            "Content-Encoding",
                            "x-amz-server-side-encryption-aws-kms-key-id",
                            "X-Amz-Firehose-Access-Key",
                            "X-Amz-Firehose-Common-Attributes",
                            "Authorization")
                    .map(call::header)
                    .filter(value -> value != null && !value.startsWith("AWS4"))
                    .collect(joining(" "));
            String body = call.header("Content-Encoding") != null && !path.endsWith(".parquet")
                    ? ""
                    : new String(call.body(), ISO_8859_1);
            firstSteps.putIfAbsent(
                    steady(path + " " + headers) + " " + (body.startsWith("{") ? steady(body) : body).hashCode(), step);
        }
        if (path.startsWith("/members/function/")) {
            return TestFunction.answerEach(call, text -> TestFunction.ok(text));
        }
        if (path.startsWith("/members/")) {
            return StandIn.Reply.of(503, "");
        }
        return switch (call.method()) {
            case "HEAD" -> StandIn.Reply.of(404, "");
            case "PUT", "DELETE" -> StandIn.Reply.of(200, "").with("ETag", "\"part-1\"");
            default -> StandIn.Reply.of(200, "<Result><UploadId>upload</UploadId></Result>");
        };
    }

    private static String steady(String text) {
        return VARYING.matcher(UUID.matcher(text).replaceAll("?")).replaceAll("?");
    }
}
