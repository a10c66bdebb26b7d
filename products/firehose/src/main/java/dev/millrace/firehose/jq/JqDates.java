package dev.millrace.firehose.jq;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.time.DateTimeException;
import java.util.stream.IntStream;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.exception.JsonQueryException;

/**
 * The date functions of jq 1.6, always in UTC. They represent a time as an array of the parts of a {@link
 * BrokenDownTime}.
 */
final class JqDates {
    private static final int PARTS = 8;
    // jq's buffer for a formatted time is this much longer than the format.
    private static final int SPARE_BYTES = 100;

    private JqDates() {}

    private interface WithFormat {
        JsonNode apply(JsonNode input, String format) throws JsonQueryException;
    }

    static void addTo(Scope scope) {
        scope.addFunction(
                "gmtime", 0, (in, arguments, input, path, output, version) -> output.emit(gmtime(input), null));
        scope.addFunction(
                "mktime", 0, (in, arguments, input, path, output, version) -> output.emit(mktime(input), null));
        add(scope, "strftime", JqDates::strftime);
        add(scope, "strptime", JqDates::strptime);
    }

    private static void add(Scope scope, String name, WithFormat function) {
        scope.addFunction(name, 1, (in, arguments, input, path, output, version) -> {
            arguments.get(0).apply(in, input, format -> {
                if (!format.isTextual()) {
                    throw new JsonQueryException(name + "/1 requires a string format");
                }
                output.emit(function.apply(input, format.asText()), null);
            });
        });
    }

    /** Before 1970, jq 1.6 rounds the seconds towards zero, and still adds the fraction above the floor. */
    private static JsonNode gmtime(JsonNode input) throws JsonQueryException {
        if (!input.isNumber()) {
            throw new JsonQueryException("gmtime() requires a number");
        }
        double seconds = input.doubleValue();
        try {
            return toArray(BrokenDownTime.ofEpochSecond((long) seconds), seconds - Math.floor(seconds));
        } catch (DateTimeException e) {
            throw new JsonQueryException("error converting number of seconds since epoch to datetime");
        }
    }

    private static JsonNode mktime(JsonNode input) throws JsonQueryException {
        try {
            long seconds = fromArray(input, "mktime").toEpochSecond();
            // jq takes these two results for codes of failure.
            if (seconds != -1 && seconds != -2) {
                return LongNode.valueOf(seconds);
            }
        } catch (DateTimeException e) {
            // It is reported below.
        }
        throw new JsonQueryException("invalid gmtime representation");
    }

    private static JsonNode strftime(JsonNode input, String format) throws JsonQueryException {
        BrokenDownTime time = fromArray(input.isNumber() ? gmtime(input) : input, "strftime/1");
        int limit = format.getBytes(UTF_8).length + SPARE_BYTES;
        String text = Strftime.format(format, time, limit);
        if (text.isEmpty() || text.getBytes(UTF_8).length >= limit) {
            throw new JsonQueryException("strftime/1: the result is empty, or 100 bytes longer than the format");
        }
        return TextNode.valueOf(text);
    }

    private static JsonNode strptime(JsonNode input, String format) throws JsonQueryException {
        if (!input.isTextual()) {
            throw new JsonQueryException("strptime/1 requires string inputs and arguments");
        }
        Strptime.Parsed parsed = Strptime.parse(input.asText(), format)
                .orElseThrow(() -> new JsonQueryException(
                        "date \"" + input.asText() + "\" does not match format \"" + format + "\""));
        ArrayNode parts = toArray(parsed.time(), 0);
        return parsed.rest().isEmpty() ? parts : parts.add(parsed.rest());
    }

    private static ArrayNode toArray(BrokenDownTime time, double fraction) {
        ArrayNode parts = JsonNodeFactory.instance
                .arrayNode()
                .add(time.year())
                .add(time.month())
                .add(time.day())
                .add(time.hour())
                .add(time.minute());
        return (fraction == 0 ? parts.add(time.second()) : parts.add(time.second() + fraction))
                .add(time.weekday())
                .add(time.dayOfYear());
    }

    private static BrokenDownTime fromArray(JsonNode input, String function) throws JsonQueryException {
        if (!IntStream.range(0, PARTS).allMatch(index -> input.path(index).isNumber())) {
            throw new JsonQueryException(function + " requires parsed datetime inputs");
        }
        int[] parts = IntStream.range(0, PARTS)
                .map(index -> (int) input.get(index).doubleValue())
                .toArray();
        return new BrokenDownTime(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6], parts[7]);
    }
}
