package dev.millrace.base.json;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The type of value that each keyword of JSON Schema takes, in any draft from 4 on. */
public final class SchemaKeywords {
    private record Rule(String description, Predicate<JsonNode> fits) {}

    private SchemaKeywords() {}

    /** Describes the first keyword of this schema whose value has the wrong type. It does not look at subschemas. */
    public static Optional<String> mistakeIn(JsonNode schema) {
        for (Map.Entry<String, JsonNode> keyword : schema.properties()) {
            Rule rule = ruleFor(keyword.getKey());
            if (!rule.fits().test(keyword.getValue())) {
                return Optional.of("has the keyword " + keyword.getKey() + ", which must be " + rule.description());
            }
        }
        return Optional.empty();
    }

    private static Rule ruleFor(String keyword) {
        return switch (keyword) {
            case "multipleOf" ->
                new Rule("a number above 0", value -> value.decimalValue().signum() > 0);
            case "minimum", "maximum" -> new Rule("a number", JsonNode::isNumber);
            case "exclusiveMinimum", "exclusiveMaximum" ->
                new Rule("a number or a boolean", value -> value.isNumber() || value.isBoolean());
            case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties" ->
                new Rule("a whole number of at least 0", SchemaKeywords::isCount);
            case "pattern", "format", "contentEncoding", "$ref" -> new Rule("a string", JsonNode::isTextual);
            case "uniqueItems" -> new Rule("a boolean", JsonNode::isBoolean);
            case "enum", "allOf", "anyOf", "oneOf" -> new Rule("an array", JsonNode::isArray);
            case "required" -> new Rule("an array of strings", SchemaKeywords::isNames);
            case "type" -> new Rule("a string or an array of strings", value -> value.isTextual() || isNames(value));
            case "properties", "patternProperties", "definitions", "$defs" -> new Rule("an object", JsonNode::isObject);
            case "additionalProperties" -> new Rule("a schema", SchemaKeywords::isSchema);
            case "items" -> new Rule("a schema or an array", value -> isSchema(value) || value.isArray());
            default -> new Rule("anything", value -> true);
        };
    }

    private static boolean isCount(JsonNode value) {
        return value.canConvertToExactIntegral() && value.decimalValue().signum() >= 0;
    }

    private static boolean isNames(JsonNode value) {
        return value.isArray() && value.valueStream().allMatch(JsonNode::isTextual);
    }

    private static boolean isSchema(JsonNode value) {
        return value.isObject() || value.isBoolean();
    }
}
