package dev.millrace.acceptance.members;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Json.json;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.destinations.SnowflakeKey;
import dev.millrace.acceptance.destinations.Snowpipe;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;

/** Runs a stream for a while, and notes all that it sends to the {@link Destinations} and a database, and when. */
final class RequestRecorder implements AutoCloseable {
    static final String SECRET = "arn:aws:secretsmanager:us-east-1:" + Server.ACCOUNT + ":secret:";
    static final String CLUSTER = "jdbc:redshift://c.example.us-east-1.redshift.amazonaws.com:5439/";
    static final String FUNCTION = "arn:aws:lambda:us-east-1:" + Server.ACCOUNT + ":function:";

    private static final List<Duration> STEPS =
            Stream.of(0, 30, 100, 400, 4000, 4000).map(Duration::ofSeconds).toList();
    private static final int LARGE_BODY_BYTES = 100_000;
    private static final Pattern UUID = Pattern.compile("\\p{XDigit}{8}(-?\\p{XDigit}{4}){3}-?\\p{XDigit}{12}");
    private static final Pattern VARYING = Pattern.compile("\\d{4}[/-]\\d\\d[\\d/-]*|\\d{10,}|\"attemptsMade\":\\d+");

    private final Map<String, Integer> firstSteps = new ConcurrentHashMap<>();
    private final Map<List<Object>, Map<String, Integer>> seen = new HashMap<>();
    private final Queue<CompletableFuture<Instant>> clockCalls = new ConcurrentLinkedQueue<>();
    private final RefusingDatabase database = new RefusingDatabase(copy -> note(steady(copy)));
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

    /** With any {@code jvmOptions}, the server has its own process. */
    RequestRecorder(String... jvmOptions) throws IOException {
        Destinations destinations = new Destinations(this::passTime);
        String root = StubServer.serveAtRoot(call -> {
            note(call);
            return destinations.answer(call);
        });
        String address = root + "members";
        Path data = Repository.newScratchDirectory();
        Path file = Files.writeString(data.resolve("millrace.yaml"), """
                functions: {one: "%1$s/function/one", two: "%1$s/function/two", broken: "%1$s/broken"}
                endpoints:
                  https://one.test: %1$s/one
                  https://two.test: %1$s/two
                  https://slow.test: %1$s/slow
                  https://one.snowflakecomputing.com: %1$s/snowflake/one
                  https://two.snowflakecomputing.com: %1$s/snowflake/two
                  https://%5$s: %1$s/snowflake/ingest
                  arn:aws:es:us-east-1:000000000000:domain/one: %1$s/one
                  arn:aws:es:us-east-1:000000000000:domain/two: %1$s/two
                  %2$sone: %3$s
                  %2$stwo: %4$s
                secrets:
                  one: {api_key: a, hec_token: a, username: a, password: a, user: a, private_key: "%6$s"}
                  two: {api_key: b, hec_token: b, username: b, password: b, user: b, private_key: "%6$s"}
                """.formatted(
                        address,
                        CLUSTER,
                        database.urlOf("one"),
                        database.urlOf("two"),
                        Snowpipe.INGEST_HOST,
                        SnowflakeKey.USUAL.privateKey()));
        Launch launch = Launch.on(data.resolve("data"))
                .with("--config", file)
                .with("--allow-hosts", "none")
                .with("--iceberg-catalog", address + "/catalog")
                .with("--s3-endpoint", root)
                .withFrozenClock();
        Stream.of(jvmOptions).forEach(launch::withJvmOption);
        server = launch.start();
    }

    Server server() {
        return server;
    }

    TestFirehose create(String shape, JsonNode members) {
        return new TestFirehose(Lakehouse.local(server), "observed").create(shape + ": " + members);
    }

    /** As {@link #observe}, and asserts that a second run is the same. Otherwise a difference from it would show nothing. */
    Map<String, Integer> observeTwice(String shape, JsonNode members, Load load) {
        return seen.computeIfAbsent(List.of(shape, members, load), key -> {
            Map<String, Integer> first = observe(shape, members, load);
            assertThat(observe(shape, members, load))
                    .as("a second run")
                    .isNotEmpty()
                    .isEqualTo(first);
            return first;
        });
    }

    /** Returns each request that was made, with the step in which it first was. */
    Map<String, Integer> observe(String shape, JsonNode members, Load load) {
        firstSteps.clear();
        step = 0;
        try (TestFirehose hose = create(shape, members)) {
            put(load, hose);
            for (int index = 0; index < STEPS.size(); index++) {
                server.advanceClock(STEPS.get(index));
                step = index + 1;
            }
        }
        while (!clockCalls.isEmpty()) {
            clockCalls.remove().join();
        }
        return new TreeMap<>(firstSteps);
    }

    @Override
    public void close() throws IOException {
        server.close();
        database.close();
    }

    private static void put(Load load, TestFirehose hose) {
        Random random = new Random(1);
        Supplier<byte[]> large = () -> {
            byte[] bytes = new byte[load == Load.BULK ? 15_000 : 220_000];
            random.nextBytes(bytes);
            return ("{\"s\":\"" + Base64.getEncoder().encodeToString(bytes) + "\"}").getBytes(UTF_8);
        };
        switch (load) {
            // One call, since a destination that buffers for no time would make one batch of two calls, or two.
            case FEW ->
                hose.put(
                        json("{s: 'x', k: 1}").toString(),
                        json("{S: 'x', k: 2, 'a.b': 1, t: 1000}").toString(),
                        json("{s: 'x', k: 1, other: 2}").toString(),
                        "{\"k\":3}|{\"k\":4}",
                        "bad");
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

    /** The clock's route answers only once the waiting delivery has ended, so a new stream's time shows that it has moved. */
    private void passTime(Duration time) {
        Supplier<Instant> now =
                () -> TestStream.create(server.kinesis(), 1).summary().streamCreationTimestamp();
        Instant before = now.get();
        clockCalls.add(CompletableFuture.supplyAsync(() -> server.advanceClock(time)));
        eventually().until(() -> now.get().isAfter(before));
    }

    private void note(StubServer.Call call) throws IOException {
        String path = call.uri().getPath();
        if (call.method().equals("HEAD")
                || call.method().equals("DELETE")
                || call.uri().toString().contains("uploads&")) {
            return;
        }
        String headers = Stream.of(
                        "Content-Encoding",
                        "x-amz-server-side-encryption-aws-kms-key-id",
                        "X-Amz-Firehose-Access-Key",
                        "X-Amz-Firehose-Common-Attributes",
                        "Authorization")
                .map(call::header)
                .filter(value -> value != null && !value.startsWith("AWS4"))
                .collect(joining(" "));
        String target = path.startsWith("/members/catalog") ? call.uri().toString() : path;
        note(steady(target + " " + headers) + " " + fingerprintOf(call));
    }

    private void note(String request) {
        firstSteps.putIfAbsent(request, step);
    }

    /** Leaves out the times and ids in a JSON body. Of a large one, only its rough size counts. */
    private static int fingerprintOf(StubServer.Call call) throws IOException {
        byte[] body = call.inflated();
        if (body.length == 0 || body[0] != '{') {
            boolean compressed = call.header("Content-Encoding") != null
                    && !call.uri().getPath().endsWith(".parquet");
            return compressed ? 0 : Arrays.hashCode(body);
        }
        return body.length > LARGE_BODY_BYTES
                ? body.length / LARGE_BODY_BYTES
                : steady(new String(body, ISO_8859_1)).hashCode();
    }

    private static String steady(String text) {
        return VARYING.matcher(UUID.matcher(text).replaceAll("?")).replaceAll("?");
    }
}
