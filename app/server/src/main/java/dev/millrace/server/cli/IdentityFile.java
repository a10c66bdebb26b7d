package dev.millrace.server.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.access.Identities;
import dev.millrace.access.Principal;
import dev.millrace.access.policy.Policy;
import dev.millrace.base.FileWatch;
import dev.millrace.base.Scope;
import dev.millrace.cli.options.ConfigNode;
import dev.millrace.wire.auth.Credential;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The users and the roles of the configuration file. An invalid entry is reported and left out. */
final class IdentityFile {
    static final String CREDENTIALS = "credentials";
    static final String ROLES = "roles";

    private static final String ACCOUNT = "arn:aws[a-z-]*:iam::\\d{12}:";
    private static final String NAME = "/[\\w+=,.@/-]{1,512}";
    private static final int MAX_POLICY_DEPTH = 8;

    private final FileWatch watch;

    /** Notes each policy file in {@code watch}. */
    IdentityFile(FileWatch watch) {
        this.watch = watch;
    }

    /** Reads the identities. If {@code operatorAccount} is null, the first credential's account is the operator's. */
    Identities read(ConfigFile file, @Nullable String operatorAccount) {
        Map<String, Principal> roles = new HashMap<>();
        for (ConfigNode entry : entriesOf(file, ROLES)) {
            entry.read(this::roleOf).flatMap(role -> role).ifPresent(role -> {
                if (roles.put(role.arn(), role) != null) {
                    entry.report(entry.mistake("the role " + role.arn() + " is defined twice"));
                }
            });
        }
        Map<String, Identities.User> users = new LinkedHashMap<>();
        for (ConfigNode entry : entriesOf(file, CREDENTIALS)) {
            entry.read(given -> userOf(given, roles)).flatMap(user -> user).ifPresent(user -> {
                String key = user.credential().accessKeyId();
                if (users.put(key, user) != null) {
                    entry.report(entry.mistake("the access key " + key + " is defined twice"));
                }
            });
        }
        String first = users.values().stream()
                .map(user -> user.credential().account())
                .findFirst()
                .orElse(Scope.DEFAULT_ACCOUNT);
        return new Identities(users, roles, requireNonNullElse(operatorAccount, first));
    }

    private Optional<Principal> roleOf(ConfigNode entry) {
        Map<String, ConfigNode> members = entry.membersAmong("arn", "tags", "policies");
        Function<String, Principal> principal = principalOf(members);
        return required(entry, members, "arn", arn -> matching(arn, ACCOUNT + "role" + NAME, "the ARN of a role"))
                .map(principal);
    }

    private Optional<Identities.User> userOf(ConfigNode entry, Map<String, Principal> roles) {
        Map<String, ConfigNode> members = entry.membersAmong(
                "accessKeyId", "secretAccessKey", "sessionToken", "expiration", "principal", "tags", "policies");
        Optional<String> arn = required(
                entry,
                members,
                "principal",
                given -> matching(
                        given,
                        ACCOUNT + "(root|(user|role)" + NAME + ")",
                        "the ARN of a user, a role or an account's root"));
        Optional<String> key = required(
                entry,
                members,
                "accessKeyId",
                given -> matching(given, "[\\w.-]{1,128}", "up to 128 letters, digits, '.', '_' or '-'"));
        Optional<String> secret = required(
                entry, members, "secretAccessKey", given -> given.text().strip());
        String token = ConfigNode.read(
                        members, "sessionToken", given -> given.text().strip())
                .orElse(null);
        Instant expiration =
                ConfigNode.read(members, "expiration", IdentityFile::timeOf).orElse(null);
        Function<String, Principal> principal = principalOf(members);
        if (arn.isEmpty() || key.isEmpty() || secret.isEmpty()) {
            return Optional.empty();
        }
        Principal role = roles.get(arn.get());
        if (role != null && (members.containsKey("tags") || members.containsKey("policies"))) {
            throw entry.mistake(arn.get() + " has its tags and policies under 'roles'");
        }
        return Optional.of(new Identities.User(
                new Credential(key.get(), secret.get(), token, expiration, arn.get()),
                role != null ? role : principal.apply(arn.get())));
    }

    /**
     * Reads the tags and policies, and returns a function that makes the principal from its ARN. An account's root may
     * do anything that its policies do not deny.
     */
    private Function<String, Principal> principalOf(Map<String, ConfigNode> members) {
        Map<String, String> tags = ConfigNode.read(members, "tags", all -> all.readMembers(ConfigNode::text))
                .orElse(Map.of());
        List<Policy> listed = Stream.ofNullable(members.get("policies"))
                .flatMap(all -> all.entries().stream())
                .flatMap(entry -> entry.read(this::policyOf).stream())
                .toList();
        return arn -> new Principal(
                arn,
                tags,
                Stream.concat(arn.endsWith(":root") ? Stream.of(Policy.ALLOW_ALL) : Stream.empty(), listed.stream())
                        .toList());
    }

    private Policy policyOf(ConfigNode entry) {
        if (!entry.isText()) {
            JsonNode document = entry.toJson(MAX_POLICY_DEPTH);
            try {
                return Policy.ofIdentity(document);
            } catch (IllegalArgumentException e) {
                throw entry.mistake("in '" + entry.key() + "': " + e.getMessage());
            }
        }
        Path path = watch.noting(entry.file().resolveSibling(entry.text().strip()));
        try {
            return Policy.ofIdentity(Files.readAllBytes(path));
        } catch (NoSuchFileException e) {
            throw entry.mistake("the policy file " + path + " does not exist");
        } catch (IOException | IllegalArgumentException e) {
            throw entry.mistake("the policy file " + path
                    + (e.getCause() instanceof JsonProcessingException syntax
                            ? " " + JsonSyntax.problemAt(syntax.getLocation())
                            : ": " + e.getMessage()));
        }
    }

    private static Instant timeOf(ConfigNode time) {
        try {
            return OffsetDateTime.parse(
                            time.text().strip().replaceFirst(" ", "T").replace(" ", ""))
                    .toInstant();
        } catch (DateTimeException e) {
            throw time.mistake("'" + time.key() + "' must be a time with its zone, such as 2030-01-31T18:00:00Z");
        }
    }

    private static List<ConfigNode> entriesOf(ConfigFile file, String section) {
        return file.find(section).map(ConfigNode::entries).orElse(List.of());
    }

    private static Optional<String> required(
            ConfigNode entry, Map<String, ConfigNode> members, String name, Function<ConfigNode, String> reader) {
        if (!members.containsKey(name)) {
            entry.report(entry.mistake("each entry of '" + entry.key() + "' needs '" + name + "'"));
        }
        return ConfigNode.read(members, name, reader);
    }

    /** The message does not quote the value, which may be a secret in the wrong place. */
    private static String matching(ConfigNode member, String pattern, String expected) {
        String text = member.text().strip();
        if (!text.matches(pattern)) {
            throw member.mistake("'" + member.key() + "' must be " + expected);
        }
        return text;
    }
}
