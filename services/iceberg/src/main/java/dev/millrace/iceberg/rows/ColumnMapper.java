package dev.millrace.iceberg.rows;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.base.json.SchemaDocument;
import dev.millrace.base.json.SchemaKeywords;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Maps one JSON Schema to columns, by AWS's rules. */
final class ColumnMapper {
    private static final int MAX_NESTING = 16;
    private static final int MAX_COLUMNS = 10_000;
    private static final int MAX_INDIRECTIONS = 32;
    // Every field holds its whole path, and its own copy of an enum or a pattern that it refers to.
    private static final int MAX_PATH_CHARS = 1024;
    private static final int MAX_INLINED_CHARS = 2 << 20;

    private final SchemaDocument document;
    private final Function<String, BoundedPattern> patterns;
    private final List<String> flaws = new ArrayList<>();
    private final Set<JsonNode> beingMapped = Collections.newSetFromMap(new IdentityHashMap<>());
    private final List<Integer> partitionPath = new ArrayList<>();
    private int lastId;
    private int inlinedChars;
    private boolean slowPattern;
    private @Nullable Place roundedByMistake;

    /** A schema with its references followed, and without its alternative of null. */
    private record Plain(JsonNode schema, boolean nullable) {}

    ColumnMapper(SchemaDocument document, Function<String, BoundedPattern> patterns) {
        this.document = document;
        this.patterns = patterns;
    }

    Column mapRoot(String partitionColumn) {
        JsonNode root = plain(document.root(), Place.ROOT).schema();
        if (root.has("enum")
                || !typeOf(root, Place.ROOT).equals("object")
                || root.path("properties").isEmpty()) {
            throw Place.ROOT.unmappable("must be an object with properties");
        }
        try {
            return map(root, Place.ROOT, partitionColumn);
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException("It has a number whose exponent is out of range", e);
        }
    }

    /** Returns the positions that lead through structs towards the partition column, as far as they were found. */
    List<Integer> partitionPath() {
        return List.copyOf(partitionPath);
    }

    /** Describes each keyword that the columns do not enforce as it is written. */
    List<String> flaws() {
        return List.copyOf(flaws);
    }

    boolean hasSlowPattern() {
        return slowPattern;
    }

    /** Describes the one flaw that changes values, if there is one: a column that was meant to be a decimal is a double. */
    @Nullable
    String roundingFlaw() {
        return roundedByMistake == null
                ? null
                : roundedByMistake.path() + " has the keyword multipleOf, which must be a number above 0";
    }

    /** {@code partitionBelow} is what remains of the partition column's name, if that is inside this value. */
    private Column map(JsonNode schema, Place place, @Nullable String partitionBelow) {
        if (schema.path("enum").isArray()) {
            return TextColumns.ofEnum(schema.get("enum"), place);
        }
        return switch (typeOf(schema, place)) {
            case "string" -> TextColumns.of(schema, patternOf(schema, place), place);
            case "integer" -> NumberColumns.ofInteger(schema, place);
            case "number" -> number(schema, place);
            case "boolean" -> ofBoolean(place);
            case "array" -> nested(schema, place, () -> list(schema, place));
            case "object" ->
                nested(
                        schema,
                        place,
                        () -> schema.path("properties").isEmpty()
                                ? mapOf(schema, place)
                                : struct(schema, place, partitionBelow));
            default -> throw place.unmappable("has a type that no column can hold");
        };
    }

    private Column number(JsonNode schema, Place place) {
        if (schema.has("multipleOf") && !schema.get("multipleOf").isNumber()) {
            roundedByMistake = place;
        }
        return NumberColumns.ofNumber(schema, place);
    }

    private BoundedPattern patternOf(JsonNode schema, Place place) {
        JsonNode written = schema.path("pattern");
        BoundedPattern pattern = written.isTextual() ? patterns.apply(written.asText()) : BoundedPattern.ANY;
        slowPattern |= pattern.isSlow();
        if (pattern.flaw() != null) {
            flaws.add(place.path() + " " + pattern.flaw());
        }
        return pattern;
    }

    private Column nested(JsonNode schema, Place place, Supplier<Column> mapping) {
        if (!beingMapped.add(schema)) {
            throw place.unmappable("refers to itself");
        }
        if (place.depth() > MAX_NESTING) {
            throw place.unmappable("is nested deeper than " + MAX_NESTING + " levels");
        }
        Column column = mapping.get();
        beingMapped.remove(schema);
        return column;
    }

    private Column struct(JsonNode schema, Place place, @Nullable String partitionBelow) {
        Set<String> required = SchemaDocument.names(schema.path("required"));
        String towardsPartition = partitionBelow == null ? null : firstStep(schema.get("properties"), partitionBelow);
        List<NestedColumns.Field> fields = new ArrayList<>();
        for (Map.Entry<String, JsonNode> property : schema.get("properties").properties()) {
            String name = property.getKey();
            Place inner = place.field(name);
            if (name.isEmpty()) {
                throw place.unmappable("has a property without a name");
            }
            if (inner.path().length() > MAX_PATH_CHARS) {
                throw place.unmappable("has a property whose path is longer than " + MAX_PATH_CHARS + " characters");
            }
            Plain plain = plain(property.getValue(), inner);
            String rest = null;
            if (name.equals(towardsPartition)) {
                partitionPath.add(fields.size());
                rest = name.equals(partitionBelow)
                        ? null
                        : requireNonNull(partitionBelow).substring(name.length() + 1);
            }
            Column column = map(plain.schema(), inner, rest);
            boolean mandatory = name.equals(towardsPartition) || (required.contains(name) && !plain.nullable());
            Types.NestedField declaration = mandatory
                    ? Types.NestedField.required(nextId(), name, column.type())
                    : Types.NestedField.optional(nextId(), name, column.type());
            fields.add(new NestedColumns.Field(declaration, column, inner));
        }
        if (fields.isEmpty()) {
            throw place.unmappable("has properties that are not an object");
        }
        return NestedColumns.struct(fields, place);
    }

    /** A dotted name is first a literal one, and then a path. */
    private static @Nullable String firstStep(JsonNode properties, String dotted) {
        for (int end = dotted.length(); end > 0; end = dotted.lastIndexOf('.', end - 1)) {
            if (properties.has(dotted.substring(0, end))) {
                return dotted.substring(0, end);
            }
        }
        return null;
    }

    private Column list(JsonNode schema, Place place) {
        if (!schema.path("items").isObject()) {
            throw place.unmappable("needs one schema for all of its items");
        }
        return NestedColumns.list(
                nextId(), inner(schema.get("items"), place.element()), Size.of(schema, "Items"), place);
    }

    private Column mapOf(JsonNode schema, Place place) {
        JsonNode values = schema.path("additionalProperties");
        Column value = values.isEmpty() ? TextColumns.ofAnything(place.mapValue()) : inner(values, place.mapValue());
        return NestedColumns.map(nextId(), nextId(), value, Size.of(schema, "Properties"), place);
    }

    private Column inner(JsonNode schema, Place place) {
        return map(plain(schema, place).schema(), place, null);
    }

    private static Column ofBoolean(Place place) {
        return new Column(Types.BooleanType.get(), in -> {
            if (!in.parser().currentToken().isBoolean()) {
                throw place.mismatch("is not a boolean");
            }
            return in.parser().getBooleanValue();
        });
    }

    private Plain plain(JsonNode written, Place place) {
        JsonNode schema = written;
        boolean nullable = false;
        for (int step = 0; step < MAX_INDIRECTIONS; step++) {
            SchemaKeywords.mistakeIn(schema).ifPresent(mistake -> flaws.add(place.path() + " " + mistake));
            JsonNode alternatives = schema.has("oneOf") ? schema.get("oneOf") : schema.path("anyOf");
            if (schema.has("$ref")) {
                schema = inline(schema.get("$ref").asText(), place);
            } else if (schema.has("allOf")) {
                throw place.unmappable("uses allOf");
            } else if (!alternatives.isMissingNode()) {
                List<JsonNode> others = alternatives
                        .valueStream()
                        .filter(alternative ->
                                !alternative.path("type").asText().equals("null"))
                        .toList();
                if (others.size() != 1) {
                    throw place.unmappable("is a union of more than one type and null");
                }
                nullable |= alternatives.size() > 1;
                schema = others.get(0);
            } else {
                return new Plain(
                        schema,
                        nullable
                                || SchemaDocument.names(schema.path("type")).contains("null")
                                || schema.path("enum").valueStream().anyMatch(JsonNode::isNull));
            }
        }
        throw place.unmappable("refers to itself");
    }

    private JsonNode inline(String reference, Place place) {
        JsonNode schema = document.resolve(reference)
                .orElseThrow(() -> place.unmappable("has a $ref that is not to a part of this schema"));
        inlinedChars += schema.toString().length();
        if (inlinedChars > MAX_INLINED_CHARS) {
            throw new IllegalArgumentException(
                    "Its references stand for more than " + MAX_INLINED_CHARS + " characters");
        }
        return schema;
    }

    private static String typeOf(JsonNode schema, Place place) {
        Set<String> types = SchemaDocument.names(schema.path("type"));
        types.remove("null");
        if (types.size() != 1) {
            throw place.unmappable(types.isEmpty() ? "has no type" : "is a union of more than one type and null");
        }
        return types.iterator().next();
    }

    private int nextId() {
        if (++lastId > MAX_COLUMNS) {
            throw new IllegalArgumentException(
                    "It has more than " + MAX_COLUMNS + " fields, with its references inlined");
        }
        return lastId;
    }
}
