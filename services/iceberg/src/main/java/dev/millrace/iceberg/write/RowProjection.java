package dev.millrace.iceberg.write;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.BadRecordException;
import dev.millrace.iceberg.rows.Row;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Converts rows from the schema that they were read with to a table's current schema, by field id. */
public final class RowProjection {
    private static final UnaryOperator<Object> SAME = UnaryOperator.identity();

    private final Map<Integer, Integer> tableIds;
    private final UnaryOperator<Object> root;

    /** A field that can fill a column, and its position in the row that was read. */
    private record Source(int position, UnaryOperator<Object> conversion) {}

    /** {@code fallback} is the column's write default, or null if the reader has already applied it. */
    private record Column(List<Source> sources, @Nullable Object fallback, boolean required, String path) {
        @Nullable
        Object valueIn(Row row) {
            for (Source source : sources) {
                Object value = row.get(source.position(), Object.class);
                if (value != null) {
                    return source.conversion().apply(value);
                }
            }
            if (fallback == null && required) {
                throw missing(path);
            }
            // Parquet moves a buffer as it writes it.
            return fallback instanceof ByteBuffer bytes ? bytes.duplicate() : fallback;
        }
    }

    /**
     * @param tableIds the column that each field fills. Of several fields for one column, the first with a value counts.
     * @throws IllegalArgumentException if the table can take no such row
     */
    public RowProjection(Schema read, Map<Integer, Integer> tableIds, Schema table) {
        this.tableIds = tableIds;
        if (read.columns().stream().noneMatch(field -> table.asStruct().field(tableIdOf(field)) != null)) {
            throw new IllegalArgumentException("It has none of the records' columns");
        }
        this.root = struct(read.asStruct(), table.asStruct(), "$");
    }

    public boolean changesNothing() {
        return isSame(root);
    }

    /** Throws {@link BadRecordException} if the row lacks a value that the table requires. */
    public Row apply(Row row) {
        return (Row) root.apply(row);
    }

    private UnaryOperator<Object> conversion(Type from, Type to, String path) {
        if (from.isStructType() && to.isStructType()) {
            return struct(from.asStructType(), to.asStructType(), path);
        }
        if (from.isListType() && to.isListType()) {
            return list(from.asListType(), to.asListType(), path + "[*]");
        }
        if (from.isMapType() && to.isMapType()) {
            return map(from.asMapType(), to.asMapType(), path + ".*");
        }
        if (from.typeId() == Type.TypeID.INTEGER && to.typeId() == Type.TypeID.LONG) {
            return value -> ((Integer) value).longValue();
        }
        if (from.equals(to)) {
            return SAME;
        }
        throw new IllegalArgumentException(
                "Its column " + path + " has the type " + to + ", and the records' is " + from);
    }

    private UnaryOperator<Object> struct(Types.StructType from, Types.StructType to, String path) {
        Map<Integer, List<Integer>> positions = IntStream.range(0, from.fields().size())
                .boxed()
                .collect(Collectors.groupingBy(
                        position -> tableIdOf(from.fields().get(position))));
        List<Column> columns = new ArrayList<>();
        boolean same = from.fields().size() == to.fields().size();
        for (Types.NestedField field : to.fields()) {
            String inner = path + "." + field.name();
            List<Source> sources = positions.getOrDefault(field.fieldId(), List.of()).stream()
                    .map(at -> new Source(at, conversion(from.fields().get(at).type(), field.type(), inner)))
                    .toList();
            if (sources.isEmpty() && field.isRequired() && field.writeDefault() == null) {
                throw new IllegalArgumentException(
                        "Its column " + inner + " is required, and the records have none for it");
            }
            same = same
                    && sources.size() == 1
                    && sources.get(0).position() == columns.size()
                    && isSame(sources.get(0).conversion())
                    && (field.isOptional() || from.fields().get(columns.size()).isRequired());
            columns.add(
                    new Column(sources, sources.size() == 1 ? null : field.writeDefault(), field.isRequired(), inner));
        }
        return same
                ? SAME
                : value -> {
                    Row row = new Row(columns.size());
                    for (int position = 0; position < columns.size(); position++) {
                        row.set(position, columns.get(position).valueIn((Row) value));
                    }
                    return row;
                };
    }

    private UnaryOperator<Object> list(Types.ListType from, Types.ListType to, String path) {
        UnaryOperator<Object> element = conversion(from.elementType(), to.elementType(), path);
        if (isSame(element) && (to.isElementOptional() || from.isElementRequired())) {
            return SAME;
        }
        return value -> {
            List<@Nullable Object> elements = new ArrayList<>();
            ((List<?>) value).forEach(one -> elements.add(convert(one, element, to.isElementRequired(), path)));
            return elements;
        };
    }

    private UnaryOperator<Object> map(Types.MapType from, Types.MapType to, String path) {
        UnaryOperator<Object> key = conversion(from.keyType(), to.keyType(), path);
        UnaryOperator<Object> member = conversion(from.valueType(), to.valueType(), path);
        if (isSame(key) && isSame(member) && (to.isValueOptional() || from.isValueRequired())) {
            return SAME;
        }
        return value -> {
            Map<Object, @Nullable Object> members = new LinkedHashMap<>();
            ((Map<?, ?>) value)
                    .forEach((name, one) ->
                            members.put(key.apply(name), convert(one, member, to.isValueRequired(), path)));
            return members;
        };
    }

    private int tableIdOf(Types.NestedField field) {
        return requireNonNull(tableIds.get(field.fieldId()));
    }

    private static @Nullable Object convert(
            @Nullable Object value, UnaryOperator<Object> conversion, boolean required, String path) {
        if (value == null && required) {
            throw missing(path);
        }
        return value == null ? null : conversion.apply(value);
    }

    private static boolean isSame(UnaryOperator<Object> conversion) {
        return conversion.equals(SAME);
    }

    private static BadRecordException missing(String path) {
        return new BadRecordException(
                BadRecordException.Code.MISSING_REQUIRED_FIELD, path + " is required, and is absent or null");
    }
}
