package dev.millrace.glue.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.base.json.Bound;
import dev.millrace.base.json.SchemaDocument;
import java.math.BigDecimal;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decides whether every document that is valid under a writer's JSON Schema is valid under a reader's.
 *
 * <p>In general that cannot be decided, so it errs towards no: a keyword that it does not reason about must be the same
 * on both sides.
 */
final class JsonSchemaRules {
    private static final int MAX_STEPS = 1_000_000;
    private static final int MAX_DEPTH = 256;
    static final Set<String> ALL_TYPES = Set.of("null", "boolean", "integer", "number", "string", "array", "object");
    private static final List<String> MUST_BE_EQUAL = List.of(
            "not",
            "if",
            "then",
            "else",
            "dependencies",
            "contains",
            "additionalItems",
            "propertyNames",
            "patternProperties");

    private final SchemaDocument readerDocument;
    private final SchemaDocument writerDocument;

    // The pairs of references that are being followed. A pair that recurs is assumed to be compatible.
    private final Set<List<JsonNode>> assumed = new HashSet<>();
    private int steps;
    private int depth;

    JsonSchemaRules(SchemaDocument reader, SchemaDocument writer) {
        this.readerDocument = reader;
        this.writerDocument = writer;
    }

    boolean holds() {
        return includes(readerDocument.root(), writerDocument.root());
    }

    /** A missing schema allows everything, as {@code true} does. */
    private boolean includes(JsonNode reader, JsonNode writer) {
        if (++steps > MAX_STEPS || depth == MAX_DEPTH) {
            throw GlueErrors.invalidInput("The schemas are too intricate for their compatibility to be checked.");
        }
        if (writer.equals(BooleanNode.FALSE) || (reader.isEmpty() && !reader.equals(BooleanNode.FALSE))) {
            return true;
        }
        depth++;
        boolean included = (reader.has("$ref") || writer.has("$ref"))
                ? includesReferred(reader, writer)
                : (!reader.isBoolean() && includesCombined(reader, writer));
        depth--;
        return included;
    }

    private boolean includesReferred(JsonNode reader, JsonNode writer) {
        List<JsonNode> pair = List.of(reader, writer);
        if (!assumed.add(pair)) {
            return true;
        }
        Optional<JsonNode> readerTarget = target(readerDocument, reader);
        Optional<JsonNode> writerTarget = target(writerDocument, writer);
        boolean included = (readerTarget.isPresent() && writerTarget.isPresent())
                ? includes(readerTarget.get(), writerTarget.get())
                : reader.equals(writer);
        assumed.remove(pair);
        return included;
    }

    private static Optional<JsonNode> target(SchemaDocument document, JsonNode schema) {
        try {
            return schema.has("$ref") ? document.resolve(schema.get("$ref").asText()) : Optional.of(schema);
        } catch (IllegalArgumentException malformed) {
            return Optional.empty();
        }
    }

    private boolean includesCombined(JsonNode reader, JsonNode writer) {
        for (String union : List.of("anyOf", "oneOf")) {
            if (writer.has(union) && writer.get(union).valueStream().allMatch(branch -> includes(reader, branch))) {
                return true;
            }
        }
        if (writer.path("allOf").valueStream().anyMatch(part -> includes(reader, part))) {
            return true;
        }
        return reader.path("allOf").valueStream().allMatch(part -> includes(part, writer))
                && typesOf(writer).stream().allMatch(type -> includesType(reader, writer, type));
    }

    private boolean includesType(JsonNode reader, JsonNode writer, String type) {
        return allows(typesOf(reader), type)
                && hasBranchFor(reader, "anyOf", writer, type)
                && hasBranchFor(reader, "oneOf", writer, type)
                && includesMembers(reader, writer)
                && MUST_BE_EQUAL.stream().allMatch(keyword -> isAbsentOrEqual(reader, writer, keyword))
                && switch (type) {
                    case "string" ->
                        includesSize(reader, writer, "Length")
                                && isAbsentOrEqual(reader, writer, "pattern")
                                && isAbsentOrEqual(reader, writer, "format");
                    case "integer", "number" -> includesNumbers(reader, writer);
                    case "array" -> includesArrays(reader, writer);
                    case "object" -> includesObjects(reader, writer);
                    default -> true;
                };
    }

    /** Under oneOf, no second branch may match the same document. */
    private boolean hasBranchFor(JsonNode reader, String union, JsonNode writer, String type) {
        JsonNode branches = reader.path(union);
        if (branches.isMissingNode()) {
            return true;
        }
        if (branches.equals(writer.path(union))) {
            return IntStream.range(0, branches.size()).allMatch(at -> includes(branches.path(at), branches.path(at)));
        }
        ObjectNode ofType = JsonNodeFactory.instance.objectNode();
        writer.properties().forEach(keyword -> ofType.set(keyword.getKey(), keyword.getValue()));
        ofType.put("type", type);
        return branches.valueStream().anyMatch(branch -> includes(branch, ofType))
                && (union.equals("anyOf")
                        || branches.valueStream()
                                        .filter(branch -> mayMatch(branch, type))
                                        .count()
                                == 1);
    }

    private boolean mayMatch(JsonNode branch, String type) {
        Set<String> types =
                target(readerDocument, branch).map(JsonSchemaRules::typesOf).orElse(ALL_TYPES);
        return allows(types, type) || (type.equals("number") && types.contains("integer"));
    }

    private static boolean includesMembers(JsonNode reader, JsonNode writer) {
        return membersOf(reader)
                .map(allowed -> membersOf(writer).filter(allowed::containsAll).isPresent())
                .orElse(true);
    }

    private static boolean includesNumbers(JsonNode reader, JsonNode writer) {
        List<Bound> writers = Bound.allOf(writer);
        return Bound.allOf(reader).stream().allMatch(bound -> writers.stream().anyMatch(own -> own.isWithin(bound)))
                && (isAbsentOrEqual(reader, writer, "multipleOf")
                        || isMultiple(
                                writer.path("multipleOf").decimalValue(),
                                reader.path("multipleOf").decimalValue()));
    }

    private static boolean isMultiple(BigDecimal number, BigDecimal step) {
        return number.signum() > 0
                && step.signum() > 0
                && Math.abs((long) number.scale() - step.scale()) < 1000
                && number.remainder(step).signum() == 0;
    }

    private boolean includesArrays(JsonNode reader, JsonNode writer) {
        JsonNode items = reader.path("items");
        boolean tuples = items.isArray() || writer.path("items").isArray();
        return includesSize(reader, writer, "Items")
                && (!reader.path("uniqueItems").booleanValue()
                        || writer.path("uniqueItems").booleanValue())
                && (tuples ? isAbsentOrEqual(reader, writer, "items") : includes(items, writer.path("items")));
    }

    private boolean includesObjects(JsonNode reader, JsonNode writer) {
        Set<String> names = new HashSet<>();
        Stream.of(reader, writer)
                .forEach(schema -> schema.path("properties").fieldNames().forEachRemaining(names::add));
        boolean patternsDiffer = !reader.path("patternProperties").equals(writer.path("patternProperties"));
        return includesSize(reader, writer, "Properties")
                && SchemaDocument.names(writer.path("required"))
                        .containsAll(SchemaDocument.names(reader.path("required")))
                && names.stream()
                        .allMatch(name -> includes(
                                propertyOf(reader, name),
                                writer.has("patternProperties")
                                        ? writer.path("properties").path(name)
                                        : propertyOf(writer, name)))
                && includes(
                        reader.path("additionalProperties"),
                        patternsDiffer ? BooleanNode.TRUE : writer.path("additionalProperties"));
    }

    private static JsonNode propertyOf(JsonNode schema, String name) {
        return schema.path("properties").has(name)
                ? schema.get("properties").get(name)
                : schema.path("additionalProperties");
    }

    private static boolean includesSize(JsonNode reader, JsonNode writer, String measure) {
        return reader.path("min" + measure).asLong(0)
                        <= writer.path("min" + measure).asLong(0)
                && reader.path("max" + measure).asLong(Long.MAX_VALUE)
                        >= writer.path("max" + measure).asLong(Long.MAX_VALUE);
    }

    private static boolean isAbsentOrEqual(JsonNode reader, JsonNode writer, String keyword) {
        return !reader.has(keyword) || reader.get(keyword).equals(writer.path(keyword));
    }

    private static Optional<Set<JsonNode>> membersOf(JsonNode schema) {
        if (schema.has("const")) {
            return Optional.of(Set.of(schema.get("const")));
        }
        return schema.has("enum")
                ? Optional.of(schema.get("enum").valueStream().collect(Collectors.toSet()))
                : Optional.empty();
    }

    private static Set<String> typesOf(JsonNode schema) {
        if (schema.has("type")) {
            return SchemaDocument.names(schema.get("type"));
        }
        return membersOf(schema)
                .map(members -> members.stream()
                        .map(member -> member.isIntegralNumber()
                                ? "integer"
                                : member.getNodeType().name().toLowerCase(Locale.ROOT))
                        .collect(Collectors.toSet()))
                .orElse(ALL_TYPES);
    }

    private static boolean allows(Set<String> types, String type) {
        return types.contains(type) || (type.equals("integer") && types.contains("number"));
    }
}
