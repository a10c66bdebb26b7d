package dev.millrace.iceberg.tables;

import dev.millrace.iceberg.write.RowProjection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * A table's schema in which each renamed column also appears under its earlier names. A record that uses an old name then
 * fills the same column. A name that several columns have had belongs to the last of them.
 */
final class AliasedSchema {
    private static final int ROOT = -1;

    private final Map<Integer, List<String>> namesById = new HashMap<>();
    private final Map<Integer, Integer> tableIds = new HashMap<>();
    private final Schema schema;

    private record Name(int parent, String name) {}

    AliasedSchema(Table table) {
        Map<Name, Integer> idsByName = new LinkedHashMap<>();
        new TreeMap<>(table.schemas()).values().forEach(earlier -> collectNames(ROOT, earlier.asStruct(), idsByName));
        collectNames(ROOT, table.schema().asStruct(), idsByName);
        idsByName.forEach((name, id) ->
                namesById.computeIfAbsent(id, first -> new ArrayList<>()).add(name.name()));
        schema = new Schema(copy(table.schema().asStruct()).asStructType().fields());
    }

    Schema schema() {
        return schema;
    }

    /** Returns, for each field id of {@link #schema}, that of the table's column. */
    Map<Integer, Integer> tableIds() {
        return tableIds;
    }

    private static void collectNames(int parent, Type type, Map<Name, Integer> idsByName) {
        if (type.isNestedType()) {
            for (Types.NestedField field : type.asNestedType().fields()) {
                idsByName.put(new Name(parent, field.name()), field.fieldId());
                collectNames(field.fieldId(), field.type(), idsByName);
            }
        }
    }

    private Type copy(Type type) {
        if (type instanceof Types.StructType struct) {
            return Types.StructType.of(
                    struct.fields().stream().flatMap(this::underEachName).toList());
        }
        if (type instanceof Types.ListType list) {
            return list.isElementRequired()
                    ? Types.ListType.ofRequired(idFor(list.elementId()), copy(list.elementType()))
                    : Types.ListType.ofOptional(idFor(list.elementId()), copy(list.elementType()));
        }
        if (type instanceof Types.MapType map) {
            int keyId = idFor(map.keyId());
            return map.isValueRequired()
                    ? Types.MapType.ofRequired(keyId, idFor(map.valueId()), copy(map.keyType()), copy(map.valueType()))
                    : Types.MapType.ofOptional(keyId, idFor(map.valueId()), copy(map.keyType()), copy(map.valueType()));
        }
        return type;
    }

    /** Lists the current name first. All aliases are optional, and {@link RowProjection} checks that a required value is there. */
    private Stream<Types.NestedField> underEachName(Types.NestedField field) {
        List<String> names = namesById.getOrDefault(field.fieldId(), List.of());
        if (names.size() <= 1) {
            return Stream.of(Types.NestedField.from(field)
                    .withId(idFor(field.fieldId()))
                    .ofType(copy(field.type()))
                    .build());
        }
        return Stream.concat(Stream.of(field.name()), names.stream())
                .distinct()
                .map(name -> Types.NestedField.optional(idFor(field.fieldId()), name, copy(field.type())));
    }

    private int idFor(int tableId) {
        int id = tableIds.size() + 1;
        tableIds.put(id, tableId);
        return id;
    }
}
