package dev.millrace.server.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.access.Identities;
import dev.millrace.access.Principal;
import dev.millrace.access.policy.Policy;
import dev.millrace.base.FileWatch;
import dev.millrace.wire.auth.Callers;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The users and the roles of the configuration file. Its mistakes are IllegalArgumentExceptions that name the line. */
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

    /** Without {@code operatorAccount}, that is the first credential's. */
    Identities read(ConfigFile file, @Nullable String operatorAccount) {
        Map<String, Principal> roles = new HashMap<>();
        for (Section entry : entriesOf(file, ROLES)) {
            Map<String, Section> members = entry.membersAmong("arn", "tags", "policies");
            String arn = matching(required(entry, members, "arn"), ACCOUNT + "role" + NAME, "the ARN of a role");
            if (roles.put(arn, principal(arn, members)) != null) {
                throw entry.mistake("the role " + arn + " is defined twice");
            }
        }
        Map<String, Identities.User> users = new LinkedHashMap<>();
        for (Section entry : entriesOf(file, CREDENTIALS)) {
            Identities.User user = userOf(entry, roles);
            if (users.put(user.credential().accessKeyId(), user) != null) {
                throw entry.mistake("the access key " + user.credential().accessKeyId() + " is defined twice");
            }
        }
        String first = users.values().stream()
                .map(user -> user.credential().account())
                .findFirst()
                .orElse(Callers.DEFAULT_ACCOUNT);
        return new Identities(users, roles, requireNonNullElse(operatorAccount, first));
    }

    private Identities.User userOf(Section entry, Map<String, Principal> roles) {
        Map<String, Section> members = entry.membersAmong(
                "accessKeyId", "secretAccessKey", "sessionToken", "expiration", "principal", "tags", "policies");
        String arn = matching(
                required(entry, members, "principal"),
                ACCOUNT + "(root|(user|role)" + NAME + ")",
                "the ARN of a user, a role or an account's root");
        Section token = members.get("sessionToken");
        Section expiration = members.get("expiration");
        Credential credential = new Credential(
                matching(
                        required(entry, members, "accessKeyId"),
                        "[\\w.-]{1,128}",
                        "up to 128 letters, digits, '.', '_' or '-'"),
                required(entry, members, "secretAccessKey").text().strip(),
                token == null ? null : token.text().strip(),
                expiration == null ? null : timeOf(expiration),
                arn);
        Principal role = roles.get(arn);
        if (role != null && (members.containsKey("tags") || members.containsKey("policies"))) {
            throw entry.mistake(arn + " has its tags and policies under 'roles'");
        }
        return new Identities.User(credential, role != null ? role : principal(arn, members));
    }

    /** An account's root may do all that its policies do not deny. */
    private Principal principal(String arn, Map<String, Section> members) {
        Map<String, String> tags = Stream.ofNullable(members.get("tags"))
                .flatMap(all -> all.members().stream())
                .collect(toMap(Section::key, Section::text));
        Stream<Policy> listed = Stream.ofNullable(members.get("policies"))
                .flatMap(all -> all.entries().stream())
                .map(this::policyOf);
        return new Principal(
                arn,
                tags,
                Stream.concat(arn.endsWith(":root") ? Stream.of(Policy.ALLOW_ALL) : Stream.empty(), listed)
                        .toList());
    }

    private Policy policyOf(Section entry) {
        if (!entry.isText()) {
            JsonNode document = entry.toJson(MAX_POLICY_DEPTH);
            try {
                return Policy.ofIdentity(document);
            } catch (IllegalArgumentException e) {
                throw entry.mistake(String.valueOf(e.getMessage()));
            }
        }
        Path path = watch.noting(entry.file().resolveSibling(entry.text().strip()));
        try {
            return Policy.ofIdentity(Files.readAllBytes(path));
        } catch (NoSuchFileException e) {
            throw entry.mistake("the policy file " + path + " does not exist");
        } catch (IOException | IllegalArgumentException e) {
            throw entry.mistake(path + ": " + e.getMessage());
        }
    }

    private static Instant timeOf(Section time) {
        try {
            return OffsetDateTime.parse(
                            time.text().strip().replaceFirst(" ", "T").replace(" ", ""))
                    .toInstant();
        } catch (DateTimeException e) {
            throw time.mistake("'" + time.key() + "' must be a time with its zone, such as 2030-01-31T18:00:00Z");
        }
    }

    private static List<Section> entriesOf(ConfigFile file, String section) {
        return file.find(section).map(Section::entries).orElse(List.of());
    }

    private static Section required(Section entry, Map<String, Section> members, String name) {
        Section member = members.get(name);
        if (member == null) {
            throw entry.mistake("each entry of '" + entry.key() + "' needs '" + name + "'");
        }
        return member;
    }

    /** The message does not quote the value, which may be a secret in the wrong place. */
    private static String matching(Section member, String pattern, String expected) {
        String text = member.text().strip();
        if (!text.matches(pattern)) {
            throw member.mistake("'" + member.key() + "' must be " + expected);
        }
        return text;
    }
}
