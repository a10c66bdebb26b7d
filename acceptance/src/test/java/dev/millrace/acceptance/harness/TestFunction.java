package dev.millrace.acceptance.harness;

import static dev.millrace.acceptance.harness.Json.json;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A Lambda function behind a stand-in for Lambda's Invoke API, which every {@link Launch} has as its Lambda endpoint.
 *
 * @param calls all that it has had
 */
public record TestFunction(String name, List<StubServer.Call> calls) {
    public static TestFunction replying(StubServer.Script script) {
        TestFunction function = new TestFunction("function-" + UUID.randomUUID(), new CopyOnWriteArrayList<>());
        StubServer.serve(function.path(), call -> {
            function.calls().add(call);
            return script.answer(call);
        });
        return function;
    }

    /** Answers each record of a Firehose event, given its text, with members that are added to its id. */
    public static TestFunction transforming(Function<String, String> members) {
        return replying(call -> answerEach(call, members));
    }

    public static StubServer.Reply answerEach(StubServer.Call call, Function<String, String> members)
            throws IOException {
        ArrayNode answers = JsonNodeFactory.instance.arrayNode();
        for (JsonNode record : call.document().get("records")) {
            ObjectNode answer = (ObjectNode)
                    json("{" + members.apply(new String(record.get("data").binaryValue(), UTF_8)) + "}");
            answers.add(answer.has("recordId") ? answer : answer.set("recordId", record.get("recordId")));
        }
        return StubServer.Reply.of(200, "{\"records\": " + answers + "}");
    }

    public static String ok(String text) {
        return "result: 'Ok', data: '" + Base64.getEncoder().encodeToString(text.getBytes(UTF_8)) + "'";
    }

    /** What Lambda answers when a function throws. */
    public static StubServer.Reply thrown() {
        return StubServer.Reply.of(200, "{\"errorMessage\": \"boom\", \"errorType\": \"Error\"}")
                .with("X-Amz-Function-Error", "Unhandled");
    }

    public String arn() {
        return "arn:aws:lambda:us-east-1:" + Server.ACCOUNT + ":function:" + name;
    }

    /** The address for a server's configuration file. */
    public String url() {
        return StubServer.address() + path();
    }

    /** The parameters are names and values in turn. */
    public String asProcessor(String... parameters) {
        return TestFirehose.processor(
                "Lambda",
                Stream.concat(Stream.of("LambdaArn", arn()), Stream.of(parameters))
                        .toArray(String[]::new));
    }

    private String path() {
        return "/2015-03-31/functions/" + arn() + "/invocations";
    }
}
