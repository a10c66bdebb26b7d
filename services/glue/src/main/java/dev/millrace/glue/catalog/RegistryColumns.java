package dev.millrace.glue.catalog;

import static java.util.stream.Collectors.joining;

import dev.millrace.glue.registry.GlueErrors;
import dev.millrace.glue.registry.SchemaVersion;
import dev.millrace.iceberg.rows.JsonRows;
import java.util.Map;
import java.util.UUID;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Derives the columns of a table that refers to a schema in the registry instead of listing them. */
final class RegistryColumns {
    private RegistryColumns() {}

    /** Adds the schema's columns to {@code columns}. Returns why one of them rounds its values by mistake, or null. */
    static @Nullable String addTo(Map<String, String> columns, SchemaVersion schema) {
        try {
            JsonRows.Columns described = switch (schema.format()) {
                case JSON -> JsonRows.columnsOf(schema.definition());
                case AVRO ->
                    new JsonRows.Columns(
                            AvroSchemaUtil.toIceberg(new Schema.Parser().parse(schema.definition()))
                                    .asStruct(),
                            null);
                default -> throw new IllegalArgumentException("Only AVRO and JSON schemas can");
            };
            described.struct().fields().forEach(field -> columns.put(field.name(), hiveName(field.type())));
            return described.roundingFlaw();
        } catch (IllegalArgumentException
                | IllegalStateException
                | UnsupportedOperationException
                | AvroRuntimeException e) {
            throw GlueErrors.invalidInput(
                    "The schema " + schema.schema() + " cannot give a table its columns: " + e.getMessage());
        }
    }

    private static String hiveName(Type type) {
        return switch (type.typeId()) {
            case LONG -> "bigint";
            case TIMESTAMP, TIMESTAMP_NANO -> "timestamp";
            case TIME, UUID -> "string";
            case FIXED -> "binary";
            case LIST -> "array<" + hiveName(type.asListType().elementType()) + ">";
            case MAP ->
                "map<" + hiveName(type.asMapType().keyType()) + ","
                        + hiveName(type.asMapType().valueType()) + ">";
            case STRUCT ->
                type.asStructType().fields().stream()
                        .map(field -> "`" + field.name().replace("`", "``") + "`:" + hiveName(field.type()))
                        .collect(joining(",", "struct<", ">"));
            default -> type.toString();
        };
    }
}
