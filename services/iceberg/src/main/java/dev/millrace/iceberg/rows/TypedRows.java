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

/** Turns JSON records into the rows of a table that someone else has made. It belongs to one thread. */
public final class TypedRows {
    private final RecordText text = new RecordText();
    private final Column root;

    public TypedRows(Schema schema) {
        root = columnOf(schema.asStruct(), Place.ROOT);
    }

    /** Throws {@link BadRecordException} if the record does not fit. */
    public Row read(ByteBuffer json) {
        return (Row) text.parse(json, parser -> root.reader().read(new Reading(parser)));
    }

    private static Column columnOf(Type type, Place place) {
        return switch (type.typeId()) {
            case STRUCT ->
                NestedColumns.struct(
                        type.asStructType().fields().stream()
                                .map(field -> new NestedColumns.Field(
                                        field,
                                        columnOf(field.type(), place.field(field.name())),
                                        place.field(field.name())))
                                .toList(),
                        place);
            case LIST -> orInString(list(type.asListType(), place), place);
            case MAP -> orInString(map(type.asMapType(), place), place);
            default -> TypedValues.of(type, place);
        };
    }

    private static Column list(Types.ListType type, Place place) {
        Column list =
                NestedColumns.list(type.elementId(), columnOf(type.elementType(), place.element()), Size.ANY, place);
        return new Column(type, in -> {
            List<?> elements = (List<?>) list.reader().read(in);
            if (type.isElementRequired() && elements.contains(null)) {
                throw place.element().missing();
            }
            return elements;
        });
    }

    private static Column map(Types.MapType type, Place place) {
        Column map = NestedColumns.map(
                type.keyId(), type.valueId(), columnOf(type.valueType(), place.mapValue()), Size.ANY, place);
        Function<String, Object> keys = TypedValues.parserOf(type.keyType());
        return new Column(type, in -> {
            Map<?, ?> members = (Map<?, ?>) map.reader().read(in);
            if (type.isValueRequired() && members.containsValue(null)) {
                throw place.mapValue().missing();
            }
            Map<Object, @Nullable Object> typed = new LinkedHashMap<>();
            try {
                members.forEach((key, value) -> typed.put(keys.apply((String) key), value));
            } catch (EpochUnit.WrongUnitException e) {
                throw place.mismatch("has a key that " + e.getMessage());
            } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
                throw place.mismatch("has a key that is not of the type " + type.keyType());
            }
            return typed;
        });
    }

    /** Lets the JSON of a list or a map also come inside a string. */
    private static Column orInString(Column column, Place place) {
        return new Column(column.type(), in -> {
            if (!in.parser().hasToken(JsonToken.VALUE_STRING)) {
                return column.reader().read(in);
            }
            String json = TextColumns.encodable(in.parser().getText(), place);
            return new RecordText().parse(UTF_8.encode(json), parser -> {
                if (!parser.currentToken().isStructStart()) {
                    throw place.mismatch("is not of the type " + column.type());
                }
                return column.reader().read(in.within(parser));
            });
        });
    }
}
