package dev.millrace.glue.registry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.base.Digests;
import dev.millrace.base.json.SchemaDocument;
import dev.millrace.wire.AwsException;
import java.util.Locale;
import java.util.stream.Stream;
import software.amazon.awssdk.services.glue.model.DataFormat;

/** Validates and compares schema definitions in Avro, JSON Schema and Protobuf. */
final class SchemaDefinitions {

    private SchemaDefinitions() {}

    /** Returns a digest that ignores formatting. It does not validate the definition. */
    static String digest(DataFormat format, String definition) {
        try {
            return Digests.sha256Hex(
                    format == DataFormat.PROTOBUF
                            ? definition.strip().replaceAll("\\s+", " ")
                            : new SchemaDocument(definition).canonical());
        } catch (IllegalArgumentException e) {
            throw invalid(format, e);
        }
    }

    /** Throws Glue's error unless the definition is valid. */
    static void check(DataFormat format, String definition) {
        try {
            if (definition.isBlank()) {
                throw new IllegalArgumentException("It is blank");
            }
            if (format == DataFormat.PROTOBUF) {
                ProtobufFile.parse(definition);
                return;
            }
            SchemaDocument document = new SchemaDocument(definition);
            if (format == DataFormat.AVRO) {
                AvroRules.check(definition);
            } else {
                checkJsonSchema(document.root());
            }
        } catch (IllegalArgumentException e) {
            throw invalid(format, e);
        }
    }

    /** Whether the reader's definition can read everything that the writer's allows. */
    static boolean canRead(DataFormat format, String reader, String writer) {
        return switch (format) {
            case JSON -> new JsonSchemaRules(new SchemaDocument(reader), new SchemaDocument(writer)).holds();
            case AVRO -> AvroRules.canRead(reader, writer);
            default -> canReadProtobuf(reader, writer);
        };
    }

    /** An earlier release stored Protobuf definitions without parsing them, so a stored one may be invalid. */
    private static boolean canReadProtobuf(String reader, String writer) {
        try {
            return ProtobufRules.canRead(reader, writer);
        } catch (IllegalArgumentException e) {
            throw GlueErrors.invalidInput("An earlier version of the schema is invalid: " + e.getMessage()
                    + ". Add a version under the compatibility NONE, and make it the checkpoint.");
        }
    }

    private static AwsException invalid(DataFormat format, IllegalArgumentException cause) {
        return GlueErrors.invalidInput(
                "Schema definition of " + format + " data format is invalid: " + cause.getMessage());
    }

    private static void checkJsonSchema(JsonNode schema) {
        if (!schema.isObject() && !schema.isBoolean()) {
            throw new IllegalArgumentException("A schema must be an object, not "
                    + schema.getNodeType().name().toLowerCase(Locale.ROOT));
        }
        if (!JsonSchemaRules.ALL_TYPES.containsAll(SchemaDocument.names(schema.path("type")))) {
            throw new IllegalArgumentException(schema.path("type") + " is not a type of JSON Schema");
        }
        Stream.of("properties", "definitions", "allOf", "anyOf", "oneOf")
                .forEach(keyword -> schema.path(keyword).forEach(SchemaDefinitions::checkJsonSchema));
        Stream.of("items", "additionalProperties")
                .map(schema::path)
                .filter(JsonNode::isObject)
                .forEach(SchemaDefinitions::checkJsonSchema);
    }
}
