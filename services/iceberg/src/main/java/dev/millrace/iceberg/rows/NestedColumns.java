package dev.millrace.iceberg.rows;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.SerializedString;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads structs, lists and maps. */
final class NestedColumns {
    private NestedColumns() {}

    /**
     * Unknown members are dropped, but a record must have at least one known member. If a name repeats, the last value
     * counts. An absent field gets its write default.
     */
    static Column struct(Types.StructType type, List<Column> fieldColumns, FieldPath path) {
        List<Types.NestedField> fields = type.fields();
        Map<String, Integer> positions = new HashMap<>();
        fields.forEach(field -> positions.put(field.name(), positions.size()));
        int[] required = positionsOf(fields, Types.NestedField::isRequired);
        int[] defaulted = positionsOf(fields, field -> field.writeDefault() != null);
        boolean isRecord = path.equals(FieldPath.ROOT);
        SerializedString[] names =
                fields.stream().map(field -> new SerializedString(field.name())).toArray(SerializedString[]::new);
        Column[] columns = fieldColumns.toArray(Column[]::new);
        return new Column(type, (parser, values) -> {
            expect(parser, JsonToken.START_OBJECT, "an object", path);
            values.add(columns.length);
            Row row = new Row(columns.length);
            for (int position : defaulted) {
                row.set(position, writeDefaultOf(fields.get(position)));
            }
            boolean anyMatched = false;
            // Members mostly come in the schema's order. Matching the expected name needs no string or look-up.
            for (int expected = 0; ; ) {
                boolean asExpected = parser.nextFieldName(names[expected]);
                if (parser.hasToken(JsonToken.END_OBJECT)) {
                    break;
                }
                int position = asExpected ? expected : positions.getOrDefault(parser.currentName(), -1);
                parser.nextToken();
                if (position < 0) {
                    parser.skipChildren();
                } else {
                    row.set(position, columns[position].read(parser, values));
                    anyMatched = true;
                    expected = position + 1 < names.length ? position + 1 : 0;
                }
            }
            for (int position : required) {
                if (row.get(position, Object.class) == null) {
                    throw path.field(fields.get(position).name()).missing();
                }
            }
            if (isRecord && !anyMatched) {
                throw path.mismatch("has no member that matches a column. Names must match in case too");
            }
            return row;
        });
    }

    static Column list(Types.ListType type, Column element, SizeLimits size, FieldPath path) {
        return new Column(type, (parser, values) -> {
            expect(parser, JsonToken.START_ARRAY, "an array", path);
            List<@Nullable Object> elements = new ArrayList<>();
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                values.add(1);
                elements.add(element.read(parser, values));
            }
            size.check(elements.size(), path);
            if (type.isElementRequired() && elements.contains(null)) {
                throw path.element().missing();
            }
            return elements;
        });
    }

    /** The keys stay strings, whatever the type says. */
    static Column map(Types.MapType type, Column value, SizeLimits size, FieldPath path) {
        return new Column(type, (parser, values) -> {
            expect(parser, JsonToken.START_OBJECT, "an object", path);
            Map<String, @Nullable Object> members = new LinkedHashMap<>();
            for (String key; (key = parser.nextFieldName()) != null; ) {
                values.add(2);
                TextColumns.requireEncodable(key, path);
                parser.nextToken();
                members.put(key, value.read(parser, values));
            }
            size.check(members.size(), path);
            if (type.isValueRequired() && members.containsValue(null)) {
                throw path.mapValue().missing();
            }
            return members;
        });
    }

    private static int[] positionsOf(List<Types.NestedField> fields, Predicate<Types.NestedField> wanted) {
        return IntStream.range(0, fields.size())
                .filter(at -> wanted.test(fields.get(at)))
                .toArray();
    }

    /** Writers move a buffer's position, so rows must not share one. */
    private static Object writeDefaultOf(Types.NestedField field) {
        Object value = field.writeDefault();
        return value instanceof ByteBuffer bytes ? bytes.duplicate() : value;
    }

    private static void expect(JsonParser parser, JsonToken start, String kind, FieldPath path) {
        if (!parser.hasToken(start)) {
            throw path.mismatch("is not " + kind);
        }
    }
}
