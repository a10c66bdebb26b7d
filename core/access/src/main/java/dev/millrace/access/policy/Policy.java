package dev.millrace.access.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.base.Arn;
import dev.millrace.base.json.Jackson;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An IAM policy, of an identity or of a resource. One that holds anything that cannot be evaluated is refused, by an
 * IllegalArgumentException with a message for its author.
 */
public final class Policy {
    public static final Policy ALLOW_ALL = ofEverything(false);
    public static final Policy DENY_ALL = ofEverything(true);

    private static final String VERSION = "2012-10-17";
    private static final String VERSION_WITHOUT_VARIABLES = "2008-10-17";
    private static final int MAX_BYTES = 20 << 10;

    private final List<Statement> statements;

    private Policy(List<Statement> statements) {
        this.statements = statements;
    }

    public static Policy ofIdentity(JsonNode document) {
        return of(document, null);
    }

    public static Policy ofIdentity(byte[] json) {
        return of(parse(json), null);
    }

    public static Policy ofResource(String json, Arn resource) {
        return of(parse(json.getBytes(UTF_8)), resource);
    }

    /** Returns the accounts that it allows anything to by name. */
    public Set<String> accountsAllowed() {
        return statements.stream().flatMap(Statement::accountsAllowed).collect(toSet());
    }

    Effect effectOn(AuthorizationRequest request) {
        String action = request.action().toLowerCase(Locale.ROOT);
        Effect effect = Effect.SILENT;
        for (Statement statement : statements) {
            effect = effect.and(statement.effectOn(request, action));
        }
        return effect;
    }

    private static Policy of(JsonNode document, @Nullable Arn owner) {
        Elements.requireOnly(document, "A policy", "Version", "Id", "Statement");
        String version = document.path("Version").asText(VERSION_WITHOUT_VARIABLES);
        Elements.require(
                version.equals(VERSION) || version.equals(VERSION_WITHOUT_VARIABLES), "Version must be " + VERSION);
        List<JsonNode> statements = Elements.oneOrMany(document.path("Statement"));
        Elements.require(!statements.isEmpty(), "This policy has no Statement");
        return new Policy(statements.stream()
                .map(statement -> Statement.of(statement, owner, version.equals(VERSION)))
                .toList());
    }

    private static JsonNode parse(byte[] json) {
        Elements.require(json.length <= MAX_BYTES, "This policy is larger than " + MAX_BYTES + " bytes");
        try {
            return Jackson.strictReader().readTree(json);
        } catch (IOException e) {
            throw new IllegalArgumentException("This policy contains invalid Json", e);
        }
    }

    private static Policy ofEverything(boolean denies) {
        return new Policy(List.of(new Statement(denies, null, List.of(), true, List.of(), true, List.of())));
    }
}
