package dev.millrace.access.policy;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.base.Arn;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One statement of a policy.
 *
 * @param principals accounts, ARNs and {@code *}; null in an identity's policy, which is about its holder
 * @param actions in lower case
 */
record Statement(
        boolean denies,
        @Nullable Set<String> principals,
        List<Wildcard> actions,
        boolean notAction,
        List<Template> resources,
        boolean notResource,
        List<Condition> conditions) {
    private static final Pattern ACTION = Pattern.compile("\\*|[a-zA-Z0-9-]+:[a-zA-Z0-9*?]+");
    private static final Pattern PRINCIPAL =
            Pattern.compile("\\*|\\d{12}|arn:aws[a-z-]*:iam::(\\d{12}):(root|(?:user|role)/[\\w+=,.@/-]+)");

    /** {@code owner} is the ARN of the resource whose policy it is in, or null for an identity's. */
    static Statement of(JsonNode node, @Nullable Arn owner, boolean hasVariables) {
        Elements.requireOnly(
                node,
                "A statement",
                "Sid",
                "Effect",
                "Principal",
                "Action",
                "NotAction",
                "Resource",
                "NotResource",
                "Condition");
        String effect = node.path("Effect").asText();
        Elements.require(effect.equals("Allow") || effect.equals("Deny"), "Effect must be Allow or Deny");
        Elements.require(
                node.has("Principal") == (owner != null),
                owner != null ? "A statement needs a Principal" : "Only a resource's policy has a Principal");
        List<Wildcard> actions = either(node, "Action").stream()
                .map(action -> actionOf(action, owner))
                .toList();
        List<Template> resources = either(node, "Resource").stream()
                .map(resource -> resourceOf(resource, node.has("Resource") ? owner : null, hasVariables))
                .toList();
        return new Statement(
                effect.equals("Deny"),
                owner == null ? null : principalsOf(node.get("Principal")),
                actions,
                node.has("NotAction"),
                resources,
                node.has("NotResource"),
                Condition.allOf(node.path("Condition"), hasVariables));
    }

    /** Evaluates the statement. {@code action} is the request's action in lower case. */
    Effect effectOn(AuthorizationRequest request, String action) {
        boolean byName = principals == null || principals.contains("*") || principals.contains(request.principal());
        boolean applies = (byName || requireNonNull(principals).contains(request.account()))
                && actions.stream().anyMatch(pattern -> pattern.matches(action)) != notAction
                && resources.stream().anyMatch(pattern -> pattern.matches(request.resource(), request)) != notResource
                && conditions.stream().allMatch(condition -> condition.holdsFor(request));
        if (!applies) {
            return Effect.SILENT;
        }
        return denies ? Effect.DENY : byName ? Effect.ALLOW : Effect.ALLOW_ACCOUNT;
    }

    /**
     * Returns the accounts that the statement allows, with {@code *} for all. A {@code *} that has a condition is left
     * out, because such a condition usually narrows it to the owner's account.
     */
    Stream<String> accountsAllowed() {
        return denies || principals == null
                ? Stream.of()
                : principals.stream()
                        .filter(principal -> !principal.equals("*") || conditions.isEmpty())
                        .map(principal ->
                                principal.startsWith("arn:") ? principal.split(":", 6)[4] : principal);
    }

    private static List<String> either(JsonNode statement, String element) {
        String negated = "Not" + element;
        Elements.require(
                statement.has(element) != statement.has(negated),
                "A statement needs either " + element + " or " + negated);
        return Elements.texts(statement.get(statement.has(element) ? element : negated), element);
    }

    private static Wildcard actionOf(String action, @Nullable Arn owner) {
        String lower = action.toLowerCase(Locale.ROOT);
        Elements.require(ACTION.matcher(action).matches(), "Action " + action + " must have the form SERVICE:NAME");
        if (owner != null) {
            Elements.require(
                    action.equals("*") || lower.startsWith(owner.service() + ":"),
                    "Action " + action + " is not one of " + owner.service());
        }
        return Wildcard.of(lower);
    }

    private static Template resourceOf(String resource, @Nullable Arn mustMatch, boolean hasVariables) {
        Elements.require(
                resource.equals("*") || resource.startsWith("arn:"), "Resource " + resource + " must be an ARN or *");
        Template template = new Template(resource, hasVariables);
        Elements.require(
                mustMatch == null || template.mayMatch(mustMatch.toString()),
                "Resource " + resource + " does not match " + mustMatch);
        return template;
    }

    /** The ARN of an account's root stands for the account. */
    private static Set<String> principalsOf(JsonNode node) {
        if (node.asText().equals("*")) {
            return Set.of("*");
        }
        Elements.requireOnly(node, "A Principal that is not *", "AWS");
        Set<String> principals = new HashSet<>();
        for (String text : Elements.texts(node.path("AWS"), "Principal")) {
            Matcher principal = PRINCIPAL.matcher(text);
            Elements.require(
                    principal.matches(), "Principal " + text + " is not an account, or the ARN of a user or a role");
            principals.add("root".equals(principal.group(2)) ? principal.group(1) : text);
        }
        return principals;
    }
}
