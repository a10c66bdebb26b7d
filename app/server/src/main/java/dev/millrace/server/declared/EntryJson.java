package dev.millrace.server.declared;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.base.json.Jackson;
import dev.millrace.wire.model.Shapes;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import software.amazon.awssdk.core.SdkPojo;

/**
 * The settings of an entry or a resource, as the JSON of the request that would create it. Tags are always an object under
 * "Tags". A member is a value, a whole list or an empty structure, and is named by its JSON pointer.
 */
final class EntryJson {
    static final String TAGS = "Tags";

    // The keys of these maps are independent of each other, so an empty map is not a member.
    private static final Set<String> MAPS = Set.of(TAGS, "Parameters");
    private static final Set<String> SECRETS =
            Set.of("AccessKey", "CommonAttributes", "HECToken", "KeyPassphrase", "Password", "PrivateKey");
    // Matches only from the start, because a schema's text often contains a URL and is not a secret.
    private static final Pattern URL_WITH_SECRET = Pattern.compile("\\s*+[\\w:+.-]++//[^?@]*+[?@]");

    private EntryJson() {}

    static ObjectNode of(SdkPojo structure, Map<String, String> tags) {
        ObjectNode members = of(structure);
        tags.forEach(members.putObject(TAGS)::put);
        return members;
    }

    static ObjectNode of(SdkPojo structure) {
        return parse(Shapes.toJson(structure));
    }

    static ObjectNode parse(String json) {
        try {
            return (ObjectNode) Jackson.mapper().readTree(json);
        } catch (JsonProcessingException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Fills in absent members from {@code json}, so that removing a member from the file resets it to its default. */
    static ObjectNode withDefaults(ObjectNode members, String json) {
        return parse(json).setAll(members);
    }

    static void rename(ObjectNode members, String name, String newName) {
        if (members.has(name)) {
            members.set(newName, members.remove(name));
        }
    }

    static SortedMap<String, JsonNode> byPointer(ObjectNode members) {
        SortedMap<String, JsonNode> found = new TreeMap<>();
        collect(members, JsonPointer.empty(), found);
        return found;
    }

    static boolean isSecret(String pointer, JsonNode value) {
        return hasSecretName(pointer) || URL_WITH_SECRET.matcher(value.asText()).lookingAt();
    }

    /** Whether a resource may have a member though its description lacks it. */
    static boolean isHidden(String pointer, ObjectNode described) {
        return hasSecretName(pointer) && described.at(pointer).isMissingNode();
    }

    private static boolean hasSecretName(String pointer) {
        return SECRETS.contains(pointer.substring(pointer.lastIndexOf('/') + 1));
    }

    /** Returns a name such as "BufferingHints.SizeInMBs". */
    static String nameOf(String pointer) {
        return pointer.substring(1).replace('/', '.').replace("~1", "/").replace("~0", "~");
    }

    /**
     * Whether a resource's value includes everything in the file's value. A service fills in defaults, even inside
     * lists.
     */
    static boolean covers(JsonNode actual, JsonNode wanted) {
        if (wanted.isObject()) {
            return wanted.propertyStream().allMatch(member -> covers(actual.path(member.getKey()), member.getValue()));
        }
        if (wanted.isArray()) {
            return wanted.isEmpty()
                    ? actual.isEmpty()
                    : wanted.valueStream().allMatch(one -> actual.valueStream().anyMatch(other -> covers(other, one)));
        }
        return actual.equals(wanted);
    }

    private static void collect(JsonNode structure, JsonPointer at, Map<String, JsonNode> found) {
        structure.forEachEntry((name, value) -> {
            if (value.isObject() && (!value.isEmpty() || MAPS.contains(name))) {
                collect(value, at.appendProperty(name), found);
            } else {
                found.put(at.appendProperty(name).toString(), value);
            }
        });
    }
}
