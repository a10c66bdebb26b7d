package dev.millrace.delivery.jq;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongBiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.exception.JsonQueryException;

/**
 * jq's date functions, always in UTC. Between them a time is an array, as in C: year, month from 0, day, hour, minute,
 * second, day of the week from Sunday as 0, and day of the year from 0.
 */
final class JqDates {
    private static final int MAX_CACHED_FORMATS = 100;

    private JqDates() {}

    private interface WithFormat {
        JsonNode apply(JsonNode input, String format) throws JsonQueryException;
    }

    static void addTo(Scope scope) {

        Function<String, DateTimeFormatter> printers = cached(TimeFormats::printer);
        Function<String, DateTimeFormatter> parsers = cached(TimeFormats::parser);
        scope.addFunction(
                "gmtime", 0, (in, arguments, input, path, output, version) -> output.emit(gmtime(input), null));
        scope.addFunction(
                "mktime",
                0,
                (in, arguments, input, path, output, version) ->
                        output.emit(LongNode.valueOf(timeOf(input, "mktime").toEpochSecond(ZoneOffset.UTC)), null));
        add(
                scope,
                "strftime",
                (input, format) -> TextNode.valueOf(printers.apply(format)
                        .format(timeOf(input.isNumber() ? gmtime(input) : input, "strftime/1")
                                .atOffset(ZoneOffset.UTC))));
        add(scope, "strptime", (input, format) -> strptime(input, format, parsers.apply(format)));
    }

    private static void add(Scope scope, String name, WithFormat function) {
        scope.addFunction(
                name,
                1,
                (in, arguments, input, path, output, version) -> arguments
                        .get(0)
                        .apply(in, input, format -> {
                            if (!format.isTextual()) {
                                throw new JsonQueryException(name + "/1 requires a string format");
                            }
                            output.emit(function.apply(input, format.asText()), null);
                        }));
    }

    private static Function<String, DateTimeFormatter> cached(Function<String, DateTimeFormatter> compiler) {
        Map<String, DateTimeFormatter> cache = new HashMap<>();
        return format -> {
            if (cache.size() > MAX_CACHED_FORMATS) {
                cache.clear();
            }
            return cache.computeIfAbsent(format, compiler);
        };
    }

    private static JsonNode gmtime(JsonNode seconds) throws JsonQueryException {
        if (!seconds.isNumber()) {
            throw new JsonQueryException("gmtime() requires a number");
        }
        try {
            double whole = Math.floor(seconds.doubleValue());
            return brokenDown(
                    LocalDateTime.ofEpochSecond((long) whole, 0, ZoneOffset.UTC), seconds.doubleValue() - whole);
        } catch (DateTimeException e) {
            throw new JsonQueryException("error converting number of seconds since epoch to datetime");
        }
    }

    private static JsonNode brokenDown(LocalDateTime time, double fraction) {
        ArrayNode parts = JsonNodeFactory.instance
                .arrayNode()
                .add(time.getYear())
                .add(time.getMonthValue() - 1)
                .add(time.getDayOfMonth())
                .add(time.getHour())
                .add(time.getMinute());
        return (fraction == 0 ? parts.add(time.getSecond()) : parts.add(time.getSecond() + fraction))
                .add(time.getDayOfWeek().getValue() % 7)
                .add(time.getDayOfYear() - 1);
    }

    /** As in C, a part that is out of range carries over into the next. */
    private static LocalDateTime timeOf(JsonNode parts, String function) throws JsonQueryException {
        if (!parts.isArray() || parts.size() < 6 || !parts.valueStream().allMatch(JsonNode::isNumber)) {
            throw new JsonQueryException(function + " requires parsed datetime inputs");
        }
        return carried(IntStream.range(0, 6)
                .mapToLong(index -> parts.get(index).longValue())
                .toArray());
    }

    private static LocalDateTime carried(long... parts) throws JsonQueryException {
        try {
            return LocalDate.EPOCH
                    .atStartOfDay()
                    .plusYears(parts[0] - 1970)
                    .plusMonths(parts[1])
                    .plusDays(parts[2] - 1)
                    .plusHours(parts[3])
                    .plusMinutes(parts[4])
                    .plusSeconds(parts[5]);
        } catch (DateTimeException | ArithmeticException e) {
            throw new JsonQueryException("invalid gmtime representation");
        }
    }

    /** As in jq 1.6, an offset is read and then ignored. */
    private static JsonNode strptime(JsonNode text, String format, DateTimeFormatter parser) throws JsonQueryException {
        if (!text.isTextual()) {
            throw new JsonQueryException("strptime/1 requires string inputs and arguments");
        }
        ParsePosition position = new ParsePosition(0);
        TemporalAccessor fields = parser.parseUnresolved(text.asText().stripTrailing(), position);
        if (fields == null
                || position.getIndex() < text.asText().stripTrailing().length()
                || Stream.of(ChronoField.values())
                        .anyMatch(field ->
                                fields.isSupported(field) && !field.range().isValidValue(fields.getLong(field)))) {
            throw new JsonQueryException("date \"" + text.asText() + "\" does not match format \"" + format + "\"");
        }
        ToLongBiFunction<ChronoField, Integer> field =
                (name, absent) -> fields.isSupported(name) ? fields.getLong(name) : absent;
        if (fields.isSupported(ChronoField.INSTANT_SECONDS)) {
            return gmtime(LongNode.valueOf(fields.getLong(ChronoField.INSTANT_SECONDS)));
        }
        long clockHour = field.applyAsLong(ChronoField.CLOCK_HOUR_OF_AMPM, 0) % 12
                + 12 * field.applyAsLong(ChronoField.AMPM_OF_DAY, 0);
        return brokenDown(
                carried(
                        field.applyAsLong(ChronoField.YEAR, 1900),
                        field.applyAsLong(ChronoField.MONTH_OF_YEAR, 1) - 1,
                        field.applyAsLong(
                                ChronoField.DAY_OF_MONTH, (int) field.applyAsLong(ChronoField.DAY_OF_YEAR, 1)),
                        field.applyAsLong(ChronoField.HOUR_OF_DAY, (int) clockHour),
                        field.applyAsLong(ChronoField.MINUTE_OF_HOUR, 0),
                        field.applyAsLong(ChronoField.SECOND_OF_MINUTE, 0)),
                0);
    }
}
