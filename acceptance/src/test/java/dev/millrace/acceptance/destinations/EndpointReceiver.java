package dev.millrace.acceptance.destinations;

import static dev.millrace.acceptance.harness.Json.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.StubServer;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;

/** A strict receiver, written from AWS's specification for HTTP endpoints. It refuses a request with "bad" in a record. */
public final class EndpointReceiver implements StubServer.Script {
    public final List<StubServer.Call> calls = new CopyOnWriteArrayList<>();
    public final Queue<String> records = new ConcurrentLinkedQueue<>();

    /** If set, it changes each reply, and no record is kept. */
    public volatile UnaryOperator<StubServer.Reply> fault;

    @Override
    public StubServer.Reply answer(StubServer.Call call) throws IOException {
        calls.add(call);
        JsonNode request = Encoding.JSON.read(call.inflated());
        assertThat(List.of(
                        call.method(),
                        call.header("Content-Type"),
                        call.header("X-Amz-Firehose-Protocol-Version"),
                        call.header("Content-Length")))
                .containsExactly("POST", "application/json", "1.0", Integer.toString(call.body().length));
        assertThat(UUID.fromString(call.header("X-Amz-Firehose-Request-Id")))
                .hasToString(request.get("requestId").textValue());
        assertThat(request.get("timestamp").isIntegralNumber()).isTrue();
        assertThat(request.get("records").size()).isBetween(1, 10_000);
        List<String> texts = request.findValuesAsText("data").stream()
                .map(text -> new String(Base64.getDecoder().decode(text), UTF_8))
                .toList();
        StubServer.Reply reply = StubServer.Reply.of(
                texts.stream().anyMatch(text -> text.contains("bad")) ? 400 : 200,
                json("{timestamp: '1', requestId: " + request.get("requestId") + "}"));
        if (fault != null) {
            return fault.apply(reply);
        }
        if (reply.status() == 200) {
            records.addAll(texts);
        }
        return reply;
    }
}
