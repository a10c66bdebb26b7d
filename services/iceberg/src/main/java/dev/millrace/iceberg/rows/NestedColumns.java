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
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads structs, lists and maps. */
final class NestedColumns {
    private NestedColumns() {}

    record Field(Types.NestedField declaration, Column column, FieldPath path) {}

    /**
     * Unknown members are dropped, but a record must have at least one known member. If a name repeats, the last value
     * counts. An absent field gets its write default.
     */
    static Column struct(List<Field> fields, FieldPath path) {
        Map<String, Integer> positions = new HashMap<>();
        fields.forEach(field -> positions.put(field.declaration().name(), positions.size()));
        int[] required = IntStream.range(0, fields.size())
                .filter(position -> fields.get(position).declaration().isRequired())
                .toArray();
        int[] defaulted = IntStream.range(0, fields.size())
                .filter(position -> fields.get(position).declaration().writeDefault() != null)
                .toArray();
        boolean isRecord = path.equals(FieldPath.ROOT);
        SerializedString[] names = fields.stream()
                .map(field -> new SerializedString(field.declaration().name()))
                .toArray(SerializedString[]::new);
        Column[] columns = fields.stream().map(Field::column).toArray(Column[]::new);
        return new Column(
                Types.StructType.of(fields.stream().map(Field::declaration).toList()), in -> {
                    JsonParser parser = expect(in, JsonToken.START_OBJECT, "an object", path);
                    in.count(columns.length);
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
                            row.set(position, columns[position].readOrNull(in));
                            anyMatched = true;
                            expected = position + 1 < names.length ? position + 1 : 0;
                        }
                    }
                    for (int position : required) {
                        if (row.get(position, Object.class) == null) {
                            throw fields.get(position).path().missing();
                        }
                    }
                    if (isRecord && !anyMatched) {
                        throw path.mismatch("has no member that matches a column. Names must match in case too");
                    }
                    return row;
                });
    }

    static Column list(int elementId, Column element, SizeLimits size, FieldPath path) {
        return new Column(Types.ListType.ofOptional(elementId, element.type()), in -> {
            JsonParser parser = expect(in, JsonToken.START_ARRAY, "an array", path);
            List<@Nullable Object> elements = new ArrayList<>();
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                in.count(1);
                elements.add(element.readOrNull(in));
            }
            size.check(elements.size(), path);
            return elements;
        });
    }

    static Column map(int keyId, int valueId, Column value, SizeLimits size, FieldPath path) {
        return new Column(Types.MapType.ofOptional(keyId, valueId, Types.StringType.get(), value.type()), in -> {
            JsonParser parser = expect(in, JsonToken.START_OBJECT, "an object", path);
            Map<String, @Nullable Object> members = new LinkedHashMap<>();
            for (String key; (key = parser.nextFieldName()) != null; ) {
                in.count(2);
                TextColumns.requireEncodable(key, path);
                parser.nextToken();
                members.put(key, value.readOrNull(in));
            }
            size.check(members.size(), path);
            return members;
        });
    }

    /** Writers move a buffer's position, so rows must not share one. */
    private static Object writeDefaultOf(Field field) {
        Object value = field.declaration().writeDefault();
        return value instanceof ByteBuffer bytes ? bytes.duplicate() : value;
    }

    private static JsonParser expect(ReadContext in, JsonToken start, String kind, FieldPath path) {
        if (!in.parser().hasToken(start)) {
            throw path.mismatch("is not " + kind);
        }
        return in.parser();
    }
}
