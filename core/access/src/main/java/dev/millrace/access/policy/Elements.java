package dev.millrace.access.policy;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/**
 * Reads the elements of a policy. An invalid one throws IllegalArgumentException, with a message for the policy's
 * author.
 */
final class Elements {
    private Elements() {}

    /** An element may be one value, or a list of them. */
    static List<JsonNode> oneOrMany(JsonNode node) {
        if (node.isMissingNode() || node.isNull()) {
            return List.of();
        }
        return node.isArray() ? node.valueStream().toList() : List.of(node);
    }

    static List<String> texts(JsonNode node, String element) {
        List<JsonNode> values = oneOrMany(node);
        require(
                !values.isEmpty() && values.stream().allMatch(value -> value.isValueNode() && !value.isNull()),
                element + " must be a text, or a list of them");
        return values.stream().map(JsonNode::asText).toList();
    }

    static void requireOnly(JsonNode object, String what, String... known) {
        require(object.isObject(), what + " must be an object");
        object.forEachEntry((name, value) -> require(
                List.of(known).contains(name),
                name + " cannot be evaluated. " + what + " has only " + String.join(", ", known)));
    }

    static void require(boolean valid, String problem) {
        if (!valid) {
            throw new IllegalArgumentException(problem);
        }
    }
}
