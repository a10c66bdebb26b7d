package dev.millrace.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import dev.millrace.base.BadRecordException;
import dev.millrace.base.Scope;
import dev.millrace.base.json.Jackson;
import dev.millrace.base.json.RecordText;
import dev.millrace.console.routing.Viewer;
import dev.millrace.glue.registry.FramedRecord;
import dev.millrace.glue.registry.Schemas;
import dev.millrace.streams.aggregation.Aggregate;
import dev.millrace.wire.Permission;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Makes a record's data readable: it unpacks the KPL's aggregates and the Schema Registry's framing, and pretty-prints
 * JSON.
 */
record Payloads(Schemas schemas) {
    private static final int MAX_SHOWN_BYTES = 16 << 10;
    private static final int MAX_HEX_BYTES = 256;
    private static final int MAX_USER_RECORDS = 100;
    private static final int MAX_KEY_BYTES = 1024;

    /**
     * @param format json, text, binary or aggregate
     * @param cut whether {@code text} or {@code inner} is only the start
     * @param schema what its framing names, if it has one
     */
    record Payload(
            String format,
            int bytes,
            String text,
            boolean cut,
            @Nullable String schema,
            int count,
            List<Inner> inner) {}

    record Inner(String key, Payload data) {}

    Payload decode(ByteBuffer data, Viewer viewer, Scope scope) {
        Aggregate aggregate = Aggregate.parse(data);
        if (aggregate == null) {
            return unframe(data, MAX_SHOWN_BYTES, viewer, scope);
        }
        List<Inner> inner = new ArrayList<>();
        AtomicInteger count = new AtomicInteger();
        aggregate.forEach((rank, key, userData) -> {
            if (count.getAndIncrement() < MAX_USER_RECORDS) {
                inner.add(
                        new Inner(startOf(key, MAX_KEY_BYTES), unframe(userData, MAX_SHOWN_BYTES / 16, viewer, scope)));
            }
        });
        return new Payload("aggregate", data.remaining(), "", count.get() > inner.size(), null, count.get(), inner);
    }

    private Payload unframe(ByteBuffer data, int shownBytes, Viewer viewer, Scope scope) {
        try {
            FramedRecord framed = FramedRecord.parse(data);
            return plain(framed.payload(), shownBytes, nameOf(framed.version(), viewer, scope));
        } catch (BadRecordException notFramed) {
            return plain(data, shownBytes, null);
        }
    }

    private String nameOf(UUID version, Viewer viewer, Scope scope) {
        return schemas.version(scope, version)
                .filter(found -> viewer.may(
                        Permission.on("glue:GetSchemaVersion", found.schema().arn())))
                .map(found -> found.schema().name() + ", version " + found.number() + " (" + found.format() + ")")
                .orElse(version.toString());
    }

    private static Payload plain(ByteBuffer data, int shownBytes, @Nullable String schema) {
        int size = data.remaining();
        RecordText text = new RecordText();
        try {
            text.requireUtf8(data);
        } catch (BadRecordException notText) {
            return binary(data, schema);
        }
        String start = startOf(data, shownBytes);
        if (start.chars().anyMatch(letter -> letter < '\t' || (letter > '\r' && letter < 0x1b))) {
            return binary(data, schema);
        }
        try {
            String json = size > shownBytes ? null : text.parse(data, Payloads::laidOut);
            // Deep nesting would turn a small record into a page of spaces.
            if (json != null && json.length() <= 8 * shownBytes) {
                return new Payload("json", size, json, false, schema, 1, List.of());
            }
        } catch (BadRecordException notJson) {
            // Data that cannot be decoded is shown as it is.
        }
        return new Payload("text", size, start, size > shownBytes, schema, 1, List.of());
    }

    private static Payload binary(ByteBuffer data, @Nullable String schema) {
        byte[] start = new byte[Math.min(data.remaining(), MAX_HEX_BYTES)];
        data.duplicate().get(start);
        return new Payload(
                "binary",
                data.remaining(),
                HexFormat.ofDelimiter(" ").formatHex(start),
                start.length < data.remaining(),
                schema,
                1,
                List.of());
    }

    /** Pretty-prints on the server, because a browser's parser would round large numbers. */
    private static String laidOut(JsonParser value) throws IOException {
        StringWriter text = new StringWriter();
        try (JsonGenerator out = Jackson.FACTORY
                .createGenerator(text)
                .setPrettyPrinter(new DefaultPrettyPrinter(
                        Separators.createDefaultInstance().withObjectFieldValueSpacing(Separators.Spacing.AFTER)))) {
            do {
                if (value.currentToken().isNumeric()) {
                    out.writeNumber(value.getText());
                } else {
                    out.copyCurrentEvent(value);
                }
            } while (!value.getParsingContext().inRoot() && value.nextToken() != null);
        }
        return text.toString();
    }

    static String startOf(ByteBuffer bytes, int most) {
        return UTF_8.decode(bytes.slice(bytes.position(), Math.min(bytes.remaining(), most)))
                .toString();
    }
}
