package dev.millrace.base.json;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The type of value that each keyword of JSON Schema takes, in any draft from 4 on. */
public final class SchemaKeywords {
    private static final Map<String, Rule> RULES = Stream.of(
                    rule("a number above 0", value -> value.decimalValue().signum() > 0, "multipleOf"),
                    rule("a number", JsonNode::isNumber, "minimum", "maximum"),
                    rule(
                            "a number or a boolean",
                            value -> value.isNumber() || value.isBoolean(),
                            "exclusiveMinimum",
                            "exclusiveMaximum"),
                    rule(
                            "a whole number of at least 0",
                            value -> value.canConvertToExactIntegral()
                                    && value.decimalValue().signum() >= 0,
                            "minLength",
                            "maxLength",
                            "minItems",
                            "maxItems",
                            "minProperties",
                            "maxProperties"),
                    rule("a string", JsonNode::isTextual, "pattern", "format", "contentEncoding", "$ref"),
                    rule("a boolean", JsonNode::isBoolean, "uniqueItems"),
                    rule("an array", JsonNode::isArray, "enum", "allOf", "anyOf", "oneOf"),
                    rule("an array of strings", SchemaKeywords::isNames, "required"),
                    rule("a string or an array of strings", value -> value.isTextual() || isNames(value), "type"),
                    rule("an object", JsonNode::isObject, "properties", "patternProperties", "definitions", "$defs"),
                    rule("a schema", SchemaKeywords::isSchema, "additionalProperties"),
                    rule("a schema or an array", value -> isSchema(value) || value.isArray(), "items"))
            .flatMap(rule -> rule.keywords().stream().map(keyword -> Map.entry(keyword, rule)))
            .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));

    private record Rule(String description, Predicate<JsonNode> fits, List<String> keywords) {}

    private SchemaKeywords() {}

    /** Describes the first keyword of this schema whose value has the wrong type. It does not look at subschemas. */
    public static Optional<String> mistakeIn(JsonNode schema) {
        for (Map.Entry<String, JsonNode> keyword : schema.properties()) {
            Rule rule = RULES.get(keyword.getKey());
            if (rule != null && !rule.fits().test(keyword.getValue())) {
                return Optional.of("has the keyword " + keyword.getKey() + ", which must be " + rule.description());
            }
        }
        return Optional.empty();
    }

    private static Rule rule(String description, Predicate<JsonNode> fits, String... keywords) {
        return new Rule(description, fits, List.of(keywords));
    }

    private static boolean isNames(JsonNode value) {
        return value.isArray() && value.valueStream().allMatch(JsonNode::isTextual);
    }

    private static boolean isSchema(JsonNode value) {
        return value.isObject() || value.isBoolean();
    }
}
