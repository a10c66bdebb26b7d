package dev.millrace.firehose.jq;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.millrace.base.json.Jackson;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.thisptr.jackson.jq.BuiltinFunctionLoader;
import net.thisptr.jackson.jq.JsonQuery;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.Versions;
import net.thisptr.jackson.jq.exception.JsonQueryException;

/** A jq 1.6 program that turns a record into one flat object. It runs in a {@link JqWorker}. */
final class JqProgram {
    private static final int MAX_MEMBERS = 100;
    private static final int MAX_CHARS = 2048;

    /** Functions of jq 1.6 that the library lacks. They become one line, so that errors give the user's line numbers. */
    private static final String PRELUDE = """
            def todate: strftime("%Y-%m-%dT%H:%M:%SZ"); def todateiso8601: todate;
            def fromdate: strptime("%Y-%m-%dT%H:%M:%SZ") | mktime; def fromdateiso8601: fromdate;
            def localtime: gmtime; def strflocaltime(format): strftime(format);
            def isempty(g): [limit(1; g)] == []; def repeat(f): def again: f, again; again; def env: {};
            def IN(s): . as $x | isempty(s | select(. == $x)) | not; def IN(source; s): isempty(source | select(IN(s))) | not;
            def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row); def INDEX(key): INDEX(.[]; key);
            def fabs: if . < 0 then -. else . end; def trunc: if . < 0 then ceil else floor end;
            """.replace('\n', ' ');

    private final Scope library;
    private final JsonQuery query;

    JqProgram(Scope library, String text) throws JsonQueryException {
        this.library = library;
        // Compile it alone first, so that an error has the right column.
        JsonQuery.compile(text, Versions.JQ_1_6);
        this.query = JsonQuery.compile(PRELUDE + text, Versions.JQ_1_6);
    }

    static Scope library() {
        Scope scope = Scope.newEmptyScope();
        BuiltinFunctionLoader.getInstance().loadFunctions(Versions.JQ_1_6, scope);
        JqDates.addTo(scope);
        return scope;
    }

    JqResult run(byte[] record) {
        JsonNode input;
        try {
            input = Jackson.singleValueReader().readTree(record);
        } catch (IOException e) {
            input = MissingNode.getInstance();
        }
        if (input.isMissingNode()) {
            return JqResult.failed("Non JSON record provided");
        }
        List<JsonNode> results = new ArrayList<>(1);
        try {
            query.apply(Scope.newChildScope(library), input, result -> {
                if (!results.isEmpty()) {
                    // Unlike jq's own errors, the program cannot catch this.
                    throw new IllegalStateException("it yields more than one result");
                }
                results.add(result);
            });
        } catch (JsonQueryException | RuntimeException e) {
            return JqResult.failed("The jq program failed: " + e.getMessage());
        }
        return results.isEmpty() || !results.get(0).isObject()
                ? JqResult.failed("The jq program must yield one object")
                : flatten(results.get(0));
    }

    private static JqResult flatten(JsonNode object) {
        if (object.size() > MAX_MEMBERS) {
            return JqResult.failed("The jq program yields more than " + MAX_MEMBERS + " keys");
        }
        Map<String, String> values = new HashMap<>();
        long chars = 0;
        for (Map.Entry<String, JsonNode> member : object.properties()) {
            JsonNode value = member.getValue();
            if (value.isContainerNode()) {
                return JqResult.failed("partitionKeys values must not be arrays or objects");
            }
            if (!value.isNull()) {
                String text = value.isFloatingPointNumber() && Double.isFinite(value.doubleValue())
                        ? BigDecimal.valueOf(value.doubleValue())
                                .stripTrailingZeros()
                                .toPlainString()
                        : value.asText();
                chars += member.getKey().length() + text.length();
                if (chars > MAX_CHARS) {
                    return JqResult.failed(
                            "partitionKeys and their values must have at most " + MAX_CHARS + " characters in all");
                }
                values.put(member.getKey(), text);
            }
        }
        return new JqResult(values, null);
    }
}
