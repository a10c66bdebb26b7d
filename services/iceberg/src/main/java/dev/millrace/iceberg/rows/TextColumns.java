package dev.millrace.iceberg.rows;

import com.ethlo.time.ITU;
import com.ethlo.time.LeapSecondException;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.base.json.SchemaDocument;
import dev.millrace.base.json.Surrogates;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The columns that JSON strings and enums become. */
final class TextColumns {
    private static final int DATE_LENGTH = 10;
    private static final int WHOLE_SECONDS_LENGTH = "2026-01-01T00:00:00".length();

    private TextColumns() {}

    static Column of(JsonNode schema, BoundedPattern pattern, FieldPath path) {
        SizeLimits size = SizeLimits.of(schema, "Length");
        Format format = formatOf(schema);
        return new Column(format.type(), in -> {
            if (!in.parser().hasToken(JsonToken.VALUE_STRING)) {
                throw path.mismatch("is not a string");
            }
            String text = requireEncodable(in.parser().getText(), path);
            size.check(text.codePointCount(0, text.length()), path);
            pattern.check(text, path);
            try {
                return format.parser().apply(text);
            } catch (DateTimeException | IllegalArgumentException | IndexOutOfBoundsException e) {
                throw path.mismatch("is not " + format.description());
            }
        });
    }

    /** A member that is not a string is stored as its JSON text. */
    static Column ofEnum(JsonNode members, FieldPath path) {
        Map<Object, String> stored = new HashMap<>();
        members.forEach(
                member -> stored.put(identity(member), member.isTextual() ? member.asText() : member.toString()));
        return new Column(Types.StringType.get(), in -> {
            JsonParser parser = in.parser();
            String text =
                    stored.get(parser.hasToken(JsonToken.VALUE_STRING) ? parser.getText() : identityOfOther(in, path));
            if (text == null) {
                throw path.mismatch("violates enum");
            }
            return requireEncodable(text, path);
        });
    }

    /** Accepts any value. A string is stored as it is, and anything else as its JSON text. */
    static Column ofAnything(FieldPath path) {
        return new Column(Types.StringType.get(), in -> {
            String text =
                    in.parser().hasToken(JsonToken.VALUE_STRING) ? in.parser().getText() : jsonText(in);
            return requireEncodable(text, path);
        });
    }

    /** Returns the text, or rejects the record if UTF-8 cannot encode it. */
    static String requireEncodable(String text, FieldPath path) {
        if (Surrogates.hasUnpaired(text)) {
            throw path.mismatch(Surrogates.PROBLEM);
        }
        return text;
    }

    private record Format(Type type, String description, Function<String, Object> parser) {}

    private static Format formatOf(JsonNode schema) {
        if (Stream.of("format", "encoding", "contentEncoding")
                .map(keyword -> schema.path(keyword).asText())
                .anyMatch(Set.of("byte", "base64")::contains)) {
            return new Format(
                    Types.BinaryType.get(),
                    "base64",
                    text -> ByteBuffer.wrap(Base64.getDecoder().decode(text)));
        }
        return switch (schema.path("format").asText()) {
            case "date-time" ->
                new Format(
                        Types.TimestampType.withZone(),
                        "an RFC 3339 date-time with an offset",
                        TextColumns::epochMicros);
            case "date" -> new Format(Types.DateType.get(), "a date of the form YYYY-MM-DD", TextColumns::epochDay);
            case "time" -> new Format(Types.TimeType.get(), "a time of the form HH:MM:SS", TextColumns::microOfDay);
            case "uuid" -> new Format(Types.UUIDType.get(), "a UUID", TextColumns::uuid);
            default -> new Format(Types.StringType.get(), "a string", text -> text);
        };
    }

    private static long epochMicros(String text) {
        String normalized = TimeNormalizer.ofDateTime(text);
        // The library ignores whatever follows a Z after whole seconds, even an offset.
        if (normalized.length() > WHOLE_SECONDS_LENGTH + 1
                && Character.toUpperCase(normalized.charAt(WHOLE_SECONDS_LENGTH)) == 'Z') {
            throw new IllegalArgumentException();
        }
        OffsetDateTime time;
        try {
            time = ITU.parseDateTime(normalized);
        } catch (LeapSecondException e) {
            time = e.getNearestDateTime();
        }
        return time.toEpochSecond() * 1_000_000 + time.getNano() / 1000;
    }

    private static int epochDay(String text) {
        if (text.length() != DATE_LENGTH) {
            throw new IllegalArgumentException();
        }
        return (int) LocalDate.parse(text).toEpochDay();
    }

    private static long microOfDay(String text) {
        TemporalAccessor parsed = DateTimeFormatter.ISO_TIME.parse(TimeNormalizer.ofTime(text));
        int offset = parsed.isSupported(ChronoField.OFFSET_SECONDS) ? parsed.get(ChronoField.OFFSET_SECONDS) : 0;
        return LocalTime.from(parsed).minusSeconds(offset).toNanoOfDay() / 1000;
    }

    private static UUID uuid(String text) {
        UUID uuid = UUID.fromString(text);
        if (!uuid.toString().equalsIgnoreCase(text)) {
            throw new IllegalArgumentException();
        }
        return uuid;
    }

    private static Object identity(JsonNode member) {
        if (member.isNumber()) {
            return member.decimalValue().stripTrailingZeros();
        }
        return member.isTextual() ? member.asText() : member;
    }

    private static Object identityOfOther(ReadContext in, FieldPath path) throws IOException {
        try {
            return identity(SchemaDocument.MAPPER.readTree(jsonText(in)));
        } catch (NumberFormatException | ArithmeticException e) {
            throw path.mismatch("violates enum");
        }
    }

    private static String jsonText(ReadContext in) throws IOException {
        JsonParser parser = in.parser();
        StringWriter text = new StringWriter();
        try (JsonGenerator copy = SchemaDocument.MAPPER.createGenerator(text)) {
            int depth = 0;
            do {
                JsonToken token = parser.currentToken();
                in.count(1);
                if (token.isNumeric()) {
                    copy.writeNumber(parser.getText());
                } else {
                    copy.copyCurrentEvent(parser);
                }
                depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
            } while (depth > 0 && parser.nextToken() != null);
        }
        return text.toString();
    }
}
