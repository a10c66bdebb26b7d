package dev.millrace.iceberg.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.base.BadRecordException;
import dev.millrace.base.json.EpochUnit;
import dev.millrace.base.json.RecordText;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Turns JSON records into the rows of a table that the user has created. It belongs to one thread. */
public final class TypedRows {
    private final RecordText text = new RecordText();
    private final Column root;

    public TypedRows(Schema schema) {
        root = columnOf(schema.asStruct(), FieldPath.ROOT);
    }

    /** Throws {@link BadRecordException} if the record does not fit. */
    public Row read(ByteBuffer json) {
        return (Row) text.parse(json, parser -> root.reader().read(new ReadContext(parser)));
    }

    private static Column columnOf(Type type, FieldPath path) {
        return switch (type.typeId()) {
            case STRUCT ->
                NestedColumns.struct(
                        type.asStructType().fields().stream()
                                .map(field -> new NestedColumns.Field(
                                        field,
                                        columnOf(field.type(), path.field(field.name())),
                                        path.field(field.name())))
                                .toList(),
                        path);
            case LIST -> orInString(list(type.asListType(), path), path);
            case MAP -> orInString(map(type.asMapType(), path), path);
            default -> TypedValues.of(type, path);
        };
    }

    private static Column list(Types.ListType type, FieldPath path) {
        Column list = NestedColumns.list(
                type.elementId(), columnOf(type.elementType(), path.element()), SizeLimits.ANY, path);
        return new Column(type, in -> {
            List<?> elements = (List<?>) list.reader().read(in);
            if (type.isElementRequired() && elements.contains(null)) {
                throw path.element().missing();
            }
            return elements;
        });
    }

    private static Column map(Types.MapType type, FieldPath path) {
        Column map = NestedColumns.map(
                type.keyId(), type.valueId(), columnOf(type.valueType(), path.mapValue()), SizeLimits.ANY, path);
        Function<String, Object> keys = TypedValues.parserOf(type.keyType());
        return new Column(type, in -> {
            Map<?, ?> members = (Map<?, ?>) map.reader().read(in);
            if (type.isValueRequired() && members.containsValue(null)) {
                throw path.mapValue().missing();
            }
            Map<Object, @Nullable Object> typed = new LinkedHashMap<>();
            try {
                members.forEach((key, value) -> typed.put(keys.apply((String) key), value));
            } catch (EpochUnit.WrongUnitException e) {
                throw path.mismatch("has a key that " + e.getMessage());
            } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
                throw path.mismatch("has a key that is not of the type " + type.keyType());
            }
            return typed;
        });
    }

    /** Lets the JSON of a list or a map also come inside a string. */
    private static Column orInString(Column column, FieldPath path) {
        return new Column(column.type(), in -> {
            if (!in.parser().hasToken(JsonToken.VALUE_STRING)) {
                return column.reader().read(in);
            }
            String json = TextColumns.requireEncodable(in.parser().getText(), path);
            return new RecordText().parse(UTF_8.encode(json), parser -> {
                if (!parser.currentToken().isStructStart()) {
                    throw path.mismatch("is not of the type " + column.type());
                }
                return column.reader().read(in.within(parser));
            });
        });
    }
}
