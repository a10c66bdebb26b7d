package dev.millrace.acceptance.triggers;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestFunction;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;

/** A function that takes a trigger's events. */
record Handler(TestFunction function) {
    static final StubServer.Reply DONE = StubServer.Reply.of(200, "null");

    interface Script {
        StubServer.Reply answer(JsonNode event) throws Exception;
    }

    static Handler answering(Script script) {
        return new Handler(TestFunction.replying(call -> script.answer(call.document())));
    }

    static Handler succeeding() {
        return answering(event -> DONE);
    }

    /** It throws on each batch that has a record whose text starts with "poison". */
    static Handler choking() {
        return answering(event -> isPoisoned(event) ? TestFunction.thrown() : DONE);
    }

    static boolean isPoisoned(JsonNode event) {
        return textsOf(event).stream().anyMatch(text -> text.startsWith("poison"));
    }

    static Stream<JsonNode> recordsOf(JsonNode event) {
        return event.get("Records").valueStream();
    }

    static List<String> textsOf(JsonNode event) {
        return recordsOf(event).map(Handler::textOf).toList();
    }

    static String textOf(JsonNode record) {
        return new String(Base64.getDecoder().decode(record.at("/kinesis/data").asText()), UTF_8);
    }

    List<JsonNode> events() {
        return function.calls().stream().map(call -> Json.json(call.text())).toList();
    }

    /** Returns the texts of each call, with spaces between them. */
    List<String> batches() {
        return events().stream().map(event -> String.join(" ", textsOf(event))).toList();
    }

    List<String> texts() {
        return events().stream().flatMap(event -> textsOf(event).stream()).toList();
    }
}
