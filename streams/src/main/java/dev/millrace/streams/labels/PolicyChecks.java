package dev.millrace.streams.labels;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.millrace.base.Arn;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.wire.AwsException;
import java.util.List;
import java.util.Set;

/** Refuses a resource policy that AWS would refuse. */
final class PolicyChecks {
    private static final int MAX_BYTES = 20 << 10;
    private static final Set<String> VERSIONS = Set.of("2012-10-17", "2008-10-17");
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();

    private PolicyChecks() {}

    static void check(String document, Arn resource) {
        require(document.getBytes(UTF_8).length <= MAX_BYTES, "This policy is larger than " + MAX_BYTES + " bytes");
        JsonNode policy;
        try {
            policy = JSON.readTree(document);
        } catch (JacksonException e) {
            throw refusal("This policy contains invalid Json");
        }
        require(
                !policy.has("Version")
                        || VERSIONS.contains(policy.get("Version").asText()),
                "Version must be 2012-10-17");
        List<JsonNode> statements = oneOrMany(policy.path("Statement"));
        require(!statements.isEmpty(), "This policy has no Statement");
        statements.forEach(statement -> checkStatement(statement, resource.toString()));
    }

    private static void checkStatement(JsonNode statement, String arn) {
        require(Set.of("Allow", "Deny").contains(statement.path("Effect").asText()), "Effect must be Allow or Deny");
        require(!either(statement, "Principal").isEmpty(), "A statement needs a Principal");
        List<JsonNode> actions = either(statement, "Action");
        require(!actions.isEmpty(), "A statement needs an Action");
        for (JsonNode action : actions) {
            String name = action.asText();
            require(
                    name.equals("*") || name.regionMatches(true, 0, "kinesis:", 0, 8),
                    "Action " + action + " is not a Kinesis action");
        }
        require(!either(statement, "Resource").isEmpty(), "A statement needs a Resource");
        for (JsonNode resource : oneOrMany(statement.path("Resource"))) {
            require(matches(resource.asText(), arn), "Resource " + resource + " does not match " + arn);
        }
    }

    /** Returns the values of an element, or of its negated form. */
    private static List<JsonNode> either(JsonNode statement, String element) {
        return oneOrMany(statement.path(statement.has(element) ? element : "Not" + element));
    }

    private static List<JsonNode> oneOrMany(JsonNode node) {
        if (node.isMissingNode() || node.isNull()) {
            return List.of();
        }
        return node.isArray() ? node.valueStream().toList() : List.of(node);
    }

    /** IAM's wildcards. A regular expression could take exponential time over a pattern with many of them. */
    private static boolean matches(String pattern, String text) {
        boolean[] matchesPrefix = new boolean[text.length() + 1];
        matchesPrefix[0] = true;
        for (int at = 0; at < pattern.length(); at++) {
            char symbol = pattern.charAt(at);
            boolean[] before = matchesPrefix.clone();
            matchesPrefix[0] &= symbol == '*';
            for (int length = 1; length <= text.length(); length++) {
                matchesPrefix[length] = symbol == '*'
                        ? before[length] || matchesPrefix[length - 1]
                        : before[length - 1] && (symbol == '?' || symbol == text.charAt(length - 1));
            }
        }
        return matchesPrefix[text.length()];
    }

    private static void require(boolean valid, String problem) {
        if (!valid) {
            throw refusal(problem);
        }
    }

    private static AwsException refusal(String problem) {
        return KinesisErrors.invalidArgument("Policy validation error: " + problem);
    }
}
