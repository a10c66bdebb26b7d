package dev.millrace.acceptance.destinations;

import static dev.millrace.acceptance.harness.Json.json;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.StubServer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

/** A stand-in for the Bulk API of OpenSearch and Elasticsearch. As there, a document replaces any other with its id. */
public final class BulkApi implements StubServer.Script {
    public final List<StubServer.Call> calls = new CopyOnWriteArrayList<>();

    /** By {@code INDEX/ID}. */
    public final Map<String, JsonNode> documents = new ConcurrentHashMap<>();

    /** Gives the error for a document, or null if it is indexed. */
    public volatile Function<JsonNode, Refusal> refusals = document -> null;

    /** If set, each request is refused as a whole. */
    public volatile Refusal refusalOfRequests;

    public record Refusal(int status, String type) {
        public static final Refusal BLOCKED = new Refusal(403, "cluster_block_exception");

        private String members() {
            return "status: " + status + ", error: {type: '" + type + "'}";
        }
    }

    @Override
    public StubServer.Reply answer(StubServer.Call call) {
        calls.add(call);
        Refusal whole = refusalOfRequests;
        if (whole != null) {
            return StubServer.Reply.of(whole.status(), json("{" + whole.members() + "}"));
        }
        List<String> lines = call.text().lines().toList();
        List<String> items = new ArrayList<>();
        for (int line = 0; line < lines.size(); line += 2) {
            JsonNode target = json(lines.get(line)).get("index");
            JsonNode document = json(lines.get(line + 1));
            Refusal refusal = refusals.apply(document);
            if (refusal == null) {
                String id = target.path("_id").asText(UUID.randomUUID().toString());
                boolean created = documents.put(target.get("_index").asText() + "/" + id, document) == null;
                items.add("{index: {status: " + (created ? 201 : 200) + "}}");
            } else {
                items.add("{index: {" + refusal.members() + "}}");
            }
        }
        return StubServer.Reply.of(200, json("{items: " + items + "}"));
    }
}
