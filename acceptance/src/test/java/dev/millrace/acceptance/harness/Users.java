package dev.millrace.acceptance.harness;

import static dev.millrace.acceptance.harness.Json.json;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The credentials and roles of a server's configuration file. Each secret is the same as its key.
 *
 * <p>The key "test", which all of the harness signs with, is the root of {@link Server#ACCOUNT}. The roles of {@link
 * ChannelRequest} and {@link TestFirehose} may do everything. Statements are given as {@link Json}.
 */
public final class Users {
    public static final String OTHER_ACCOUNT = "222222222222";
    public static final String EVERYTHING = allow("*", "*");

    private final Path file = Repository.newScratchDirectory().resolve("millrace.yaml");
    private final Map<String, JsonNode> credentials = new LinkedHashMap<>();
    private final Map<String, JsonNode> roles = new LinkedHashMap<>();

    private String others = "";

    public Users() {
        credential("test", "principal: '" + arn(Server.ACCOUNT, "root") + "'");
        credential("stranger", "principal: '" + arn(OTHER_ACCOUNT, "root") + "'");
        user("nobody").role("delivery", EVERYTHING).role("firehose", EVERYTHING);
    }

    public static String arn(String account, String principal) {
        return "arn:aws:iam::" + account + ":" + principal;
    }

    public static String allow(String action, String resource) {
        return "{Effect: 'Allow', Action: '" + action + "', Resource: '" + resource + "'}";
    }

    public static String deny(String action, String resource) {
        return allow(action, resource).replace("'Allow'", "'Deny'");
    }

    public static String when(String statement, String condition) {
        return Json.merged(json(statement), json("{Condition: " + condition + "}"))
                .toString();
    }

    public static String policy(String... statements) {
        return json("{Version: '2012-10-17', Statement: [" + String.join(", ", statements) + "]}")
                .toString();
    }

    /** Returns a resource policy. */
    public static String sharing(String resource, String principal, String action) {
        return policy(Json.merged(json(allow(action, resource)), json("{Principal: {AWS: '" + principal + "'}}"))
                .toString());
    }

    /** Adds a user, or replaces the one of that name. Its name is its key. */
    public Users user(String name, String... statements) {
        return userOf(Server.ACCOUNT, name, statements);
    }

    public Users userOf(String account, String name, String... statements) {
        return credential(name, "principal: '" + arn(account, "user/" + name) + "', " + policies(statements));
    }

    public Users credential(String key, String members) {
        credentials.put(key, json("{accessKeyId: '%s', secretAccessKey: '%s', %s}".formatted(key, key, members)));
        return this;
    }

    public Users role(String name, String... statements) {
        return roleOf(Server.ACCOUNT, name, statements);
    }

    public Users roleOf(String account, String name, String... statements) {
        String arn = arn(account, "role/" + name);
        roles.put(arn, json("{arn: '" + arn + "', " + policies(statements) + "}"));
        return this;
    }

    /** Sets the file's other sections. */
    public Users beside(String sections) {
        others = sections;
        return this;
    }

    public Users without(String key) {
        credentials.remove(key);
        return this;
    }

    public Launch launch(Path data) {
        return Launch.on(data).with("--config", save());
    }

    /** Saves the file, and waits until the server has taken it up. */
    public void applyTo(Server server) {
        server.awaitReloadOf("credentials", this::save);
    }

    public Path save() {
        try {
            Path next = Files.writeString(
                    file.resolveSibling("next"),
                    Json.merged(
                                    Json.of(Map.of("credentials", credentials.values(), "roles", roles.values())),
                                    json("{" + others + "}"))
                            .toPrettyString());
            return Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String policies(String... statements) {
        return "policies: [" + (statements.length == 0 ? "" : policy(statements)) + "]";
    }
}
