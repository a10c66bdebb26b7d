package dev.millrace.iceberg.tables;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Finds the table's columns for the fields of a writer's schema, even after they are renamed.
 *
 * <p>A catalog need not keep a table's first schema, so each commit records the ids in a table property: separated by commas,
 * in the order of the writer's fields, with a parent before its children. This is a stored format.
 */
final class FieldIds {
    private final Schema schema;
    private final String property;

    FieldIds(Schema schema, UUID writer) {
        this.schema = schema;
        this.property = CommitMarker.property(writer, "field-ids");
    }

    /** Maps each field id of the schema to that of its column. Throws an IllegalArgumentException if a column is unknown. */
    Map<Integer, Integer> in(Table table) {
        List<Integer> fields = idsOf(schema.asStruct()).toList();
        Map<Integer, Integer> ids = new LinkedHashMap<>();
        String stored = table.properties().get(property);
        if (stored == null) {
            matchNames(
                    schema.asStruct(),
                    new TreeMap<>(table.schemas()).firstEntry().getValue().asStruct(),
                    ids);
        } else {
            String[] values = stored.split(",", -1);
            for (int index = 0; values.length == fields.size() && index < values.length; index++) {
                ids.put(fields.get(index), Integer.valueOf(values[index]));
            }
        }
        if (ids.size() != fields.size()) {
            throw new IllegalArgumentException(
                    "Neither its oldest schema nor its property " + property + " has all of the channel's columns");
        }
        matchNames(schema.asStruct(), table.schema().asStruct(), ids);
        return ids;
    }

    Map<String, String> asProperty(Table table) {
        Map<Integer, Integer> ids = in(table);
        return Map.of(
                property,
                idsOf(schema.asStruct()).map(id -> String.valueOf(ids.get(id))).collect(joining(",")));
    }

    /** Matches by name each field that has no column or whose column was dropped. Another field's column is never taken. */
    private static void matchNames(Type.NestedType from, Type.NestedType to, Map<Integer, Integer> ids) {
        Map<String, Types.NestedField> unclaimed = new HashMap<>();
        Set<Integer> claimed =
                from.fields().stream().map(field -> ids.get(field.fieldId())).collect(toSet());
        to.fields().stream()
                .filter(column -> !claimed.contains(column.fieldId()))
                .forEach(column -> unclaimed.put(column.name(), column));
        for (Types.NestedField field : from.fields()) {
            Integer known = ids.get(field.fieldId());
            Types.NestedField column =
                    known == null || to.field(known) == null ? unclaimed.get(field.name()) : to.field(known);
            if (column != null) {
                ids.put(field.fieldId(), column.fieldId());
                if (field.type().isNestedType() && column.type().isNestedType()) {
                    matchNames(field.type().asNestedType(), column.type().asNestedType(), ids);
                }
            }
        }
    }

    private static Stream<Integer> idsOf(Type type) {
        return type.isNestedType()
                ? type.asNestedType().fields().stream()
                        .flatMap(field -> Stream.concat(Stream.of(field.fieldId()), idsOf(field.type())))
                : Stream.empty();
    }
}
