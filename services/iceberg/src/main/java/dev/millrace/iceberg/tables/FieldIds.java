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
 * Finds the columns of a table that were made from a writer's schema, whatever they are called by now.
 *
 * <p>A catalog need not keep a table's first schema, so each commit records the ids in a table property: separated by commas,
 * in the order of the writer's fields, with a parent before its children. This is a stored format.
 */
final class FieldIds {
    private final Schema ours;
    private final String property;

    FieldIds(Schema ours, UUID writer) {
        this.ours = ours;
        this.property = CommitMarker.property(writer, "field-ids");
    }

    /** Returns the table's id for each of our fields. Throws an IllegalArgumentException if they cannot be told. */
    Map<Integer, Integer> in(Table table) {
        List<Integer> fields = idsOf(ours.asStruct()).toList();
        Map<Integer, Integer> ids = new LinkedHashMap<>();
        String stored = table.properties().get(property);
        if (stored == null) {
            matchNames(
                    ours.asStruct(),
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
        matchNames(ours.asStruct(), table.schema().asStruct(), ids);
        return ids;
    }

    Map<String, String> asProperty(Table table) {
        Map<Integer, Integer> ids = in(table);
        return Map.of(
                property,
                idsOf(ours.asStruct()).map(id -> String.valueOf(ids.get(id))).collect(joining(",")));
    }

    /** Gives a field that has no column, or whose column was dropped, the one of its name, unless that is another field's. */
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
