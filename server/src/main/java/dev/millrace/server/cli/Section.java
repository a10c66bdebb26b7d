package dev.millrace.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** A value in the configuration file, and where it stands. Its mistakes are IllegalArgumentExceptions that name the line. */
record Section(Path file, String key, Node keyNode, Node value) {
    private static final Pattern JSON_LITERAL =
            Pattern.compile("true|false|null|-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+-]?\\d+)?");

    /** Makes test-controls, test_controls and testControls one key. */
    static String letters(String name) {
        return name.strip().replaceAll("[-_]", "").toLowerCase(Locale.ROOT);
    }

    boolean is(String name) {
        return letters(key).equals(letters(name));
    }

    boolean isText() {
        return value instanceof ScalarNode;
    }

    String text() {
        if (!(value instanceof ScalarNode scalar) || isNothing()) {
            throw mistake("'" + key + "' needs a single value");
        }
        return scalar.getValue();
    }

    /** As {@link #text}, for a value that may be empty or blank if it is quoted. */
    String textOrEmpty() {
        return value instanceof ScalarNode scalar && !scalar.isPlain() ? scalar.getValue() : text();
    }

    int number(int least, int most) {
        String text = text().strip();
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < least || Integer.parseInt(text) > most) {
            throw mistake(
                    "'" + key + "' must be a whole number from " + least + " to " + most + ", not '" + text + "'");
        }
        return Integer.parseInt(text);
    }

    /** Returns the keys under this one, each of which must be there once. */
    List<Section> members() {
        if (isNothing()) {
            return List.of();
        }
        if (!(value instanceof MappingNode mapping)) {
            throw mistake("expected lines of the form 'key: value'");
        }
        Map<String, Section> members = new LinkedHashMap<>();
        for (NodeTuple tuple : mapping.getValue()) {
            String name = tuple.getKeyNode() instanceof ScalarNode scalar ? scalar.getValue() : "";
            Section member = new Section(file, name, tuple.getKeyNode(), tuple.getValueNode());
            if (members.put(name, member) != null) {
                throw member.setTwice();
            }
        }
        return List.copyOf(members.values());
    }

    /** Returns the keys under this one by the names that they are known by. Any other is a mistake. */
    Map<String, Section> membersAmong(String... known) {
        Map<String, Section> found = new HashMap<>();
        for (Section member : members()) {
            if (found.put(Stream.of(known).filter(member::is).findAny().orElseThrow(member::unknown), member) != null) {
                throw member.setTwice();
            }
        }
        return found;
    }

    /** Returns the entries of a list. Anything else stands for a list of one. */
    List<Section> entries() {
        if (value instanceof SequenceNode list) {
            return list.getValue().stream()
                    .map(entry -> new Section(file, key, entry, entry))
                    .toList();
        }
        return isNothing() ? List.of() : List.of(this);
    }

    /** Returns it as JSON whose values are all text. */
    JsonNode toJson(int maxDepth) {
        return toJson(maxDepth, scalar -> JsonNodeFactory.instance.textNode(scalar.getValue()));
    }

    /** Returns it as JSON in which numbers, booleans and null keep their types, unless they are quoted. */
    JsonNode toTypedJson(int maxDepth) {
        JsonNodeFactory json = JsonNodeFactory.instance;
        return toJson(maxDepth, scalar -> {
            String text = scalar.getValue();
            return scalar.isPlain() && JSON_LITERAL.matcher(text).matches()
                    ? json.rawValueNode(new RawValue(text))
                    : json.textNode(text);
        });
    }

    private JsonNode toJson(int maxDepth, Function<ScalarNode, JsonNode> leaves) {
        if (maxDepth == 0) {
            throw mistake("'" + key + "' is nested too deeply");
        }
        JsonNodeFactory json = JsonNodeFactory.instance;
        if (value instanceof ScalarNode scalar) {
            return leaves.apply(scalar);
        }
        if (value instanceof SequenceNode) {
            return json.arrayNode()
                    .addAll(entries().stream()
                            .map(entry -> entry.toJson(maxDepth - 1, leaves))
                            .toList());
        }
        ObjectNode object = json.objectNode();
        members().forEach(member -> object.set(member.key(), member.toJson(maxDepth - 1, leaves)));
        return object;
    }

    /** Names the file, the line and the key, for the start of a message. */
    String source() {
        return place() + ": '" + key + "'";
    }

    IllegalArgumentException unknown() {
        return mistake("unknown key '" + key + "'");
    }

    IllegalArgumentException setTwice() {
        return mistake("'" + key + "' is set twice");
    }

    IllegalArgumentException mistake(String problem) {
        return new IllegalArgumentException(place() + ": " + problem);
    }

    private boolean isNothing() {
        return value instanceof ScalarNode scalar
                && (scalar.getValue().isBlank() || Set.of("~", "null").contains(scalar.getValue()));
    }

    String place() {
        return file
                + keyNode.getStartMark()
                        .map(mark -> ", line " + (mark.getLine() + 1))
                        .orElse("");
    }
}
