package dev.millrace.lake.metastore;

import static java.util.stream.Collectors.joining;

import dev.millrace.lake.rows.JsonRows;
import dev.millrace.lake.schemas.GlueErrors;
import dev.millrace.lake.schemas.SchemaVersion;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The columns of a table that names a schema of the registry in their place. */
final class RegistryColumns {
    private RegistryColumns() {}

    static Map<String, String> of(SchemaVersion schema) {
        Map<String, String> columns = new LinkedHashMap<>();
        try {
            Types.StructType struct = switch (schema.format()) {
                case JSON -> JsonRows.columnsOf(schema.definition());
                case AVRO ->
                    AvroSchemaUtil.toIceberg(new Schema.Parser().parse(schema.definition()))
                            .asStruct();
                default -> throw new IllegalArgumentException("Only AVRO and JSON schemas can");
            };
            struct.fields().forEach(field -> columns.put(field.name(), hiveName(field.type())));
        } catch (IllegalArgumentException
                | IllegalStateException
                | UnsupportedOperationException
                | AvroRuntimeException e) {
            throw GlueErrors.invalidInput(
                    "The schema " + schema.schema() + " cannot give a table its columns: " + e.getMessage());
        }
        return columns;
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
