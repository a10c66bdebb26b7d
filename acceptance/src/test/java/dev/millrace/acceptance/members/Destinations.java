package dev.millrace.acceptance.members;

import static dev.millrace.acceptance.harness.Json.json;

import dev.millrace.acceptance.destinations.Snowpipe;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestFunction;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Plays every HTTP service that a stream may call. S3 takes every object whose key lacks "/denied/". The other destinations
 * let a stream sign in and then fail, so that its requests, its retries and its error output all show.
 */
final class Destinations implements StubServer.Script {
    /** How long the Splunk at {@code /members/slow} takes to acknowledge a request. */
    static final Duration ACKNOWLEDGEMENT_TIME = Duration.ofMinutes(5);

    private final Set<String> polledChannels = ConcurrentHashMap.newKeySet();
    private final Consumer<Duration> passTime;

    /** {@code passTime} moves the server's clock while the server waits for a reply. */
    Destinations(Consumer<Duration> passTime) {
        this.passTime = passTime;
    }

    @Override
    public StubServer.Reply answer(StubServer.Call call) throws IOException {
        String path = call.uri().getPath();
        if (path.startsWith("/members/function/")) {
            return TestFunction.answerEach(call, TestFunction::ok);
        }
        if (path.startsWith("/members/slow/")) {
            return slowSplunk(call);
        }
        if (path.startsWith("/members/snowflake/") && !path.endsWith("/rows")) {
            return StubServer.Reply.of(200, json("{hostname: '" + Snowpipe.INGEST_HOST + "', token: 'scoped'}"));
        }
        if (path.startsWith("/members/")) {
            // Iceberg's client repeats a call that gets a 503, after a pause in real time.
            return StubServer.Reply.of(path.startsWith("/members/catalog") ? 400 : 503, "");
        }
        return switch (call.method()) {
            case "HEAD" -> StubServer.Reply.of(404, "");
            case "PUT", "DELETE" ->
                StubServer.Reply.of(path.contains("/denied/") ? 403 : 200, "").with("ETag", "\"part-1\"");
            default -> StubServer.Reply.of(200, "<Result><UploadId>upload</UploadId></Result>");
        };
    }

    private StubServer.Reply slowSplunk(StubServer.Call call) {
        if (!call.uri().getPath().endsWith("/ack")) {
            return StubServer.Reply.of(200, json("{code: 0, ackId: 0}"));
        }
        boolean first = polledChannels.add(call.header("X-Splunk-Request-Channel"));
        if (first) {
            passTime.accept(ACKNOWLEDGEMENT_TIME);
        }
        return StubServer.Reply.of(200, json("{acks: {'0': " + !first + "}}"));
    }
}
