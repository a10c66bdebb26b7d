package dev.millrace.cli.options;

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
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/**
 * A value in the configuration file, and its position. An invalid value throws an IllegalArgumentException that names
 * the line. Errors after which reading can continue are collected in the file's {@link ConfigErrors}.
 *
 * @param bare whether the key is between braces and has no value. It may then be part of a secret that lacks its
 *     quotes, so no message shows it
 */
public record ConfigNode(YamlFile yaml, String key, Node keyNode, Node value, boolean bare) {
    private static final Pattern JSON_LITERAL =
            Pattern.compile("true|false|null|-?(0|[1-9]\\d*)(\\.\\d+)?([eE][+-]?\\d+)?");

    /** Normalizes a key, so that test-controls, test_controls and testControls are the same. */
    public static String letters(String name) {
        return name.strip().replaceAll("[-_]", "").toLowerCase(Locale.ROOT);
    }

    public Path file() {
        return yaml.path();
    }

    /** Runs {@code reader}. If that fails, collects the error and returns empty. */
    public <T> Optional<T> read(Function<ConfigNode, T> reader) {
        return yaml.errors().attempt(() -> reader.apply(this));
    }

    /** As {@link #read(Function)}, for one of {@link #membersAmong} that may be absent. */
    public static <T> Optional<T> read(Map<String, ConfigNode> members, String name, Function<ConfigNode, T> reader) {
        return Optional.ofNullable(members.get(name)).flatMap(member -> member.read(reader));
    }

    public void report(IllegalArgumentException mistake) {
        yaml.errors().add(mistake);
    }

    public boolean is(String name) {
        return letters(key).equals(letters(name));
    }

    public boolean isText() {
        return value instanceof ScalarNode;
    }

    public String text() {
        if (!(value instanceof ScalarNode scalar) || isNothing()) {
            throw bare ? notAPair() : mistake("'" + key + "' needs a single value");
        }
        String text = expanded(scalar);
        if (text.isBlank()) {
            throw mistake("'" + key + "' needs a value, and its variable is empty");
        }
        return text;
    }

    /** As {@link #text}, for a value that may be empty or blank if it is quoted. */
    public String textOrEmpty() {
        return value instanceof ScalarNode scalar && !scalar.isPlain() ? expanded(scalar) : text();
    }

    public int number(int least, int most) {
        String text = text().strip();
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < least || Integer.parseInt(text) > most) {
            throw mistake(
                    "'" + key + "' must be a whole number from " + least + " to " + most + ", not '" + text + "'");
        }
        return Integer.parseInt(text);
    }

    /** Returns the child keys. A repeated key is an error. */
    public List<ConfigNode> members() {
        if (isNothing()) {
            return List.of();
        }
        if (!(value instanceof MappingNode mapping)) {
            throw mistake("expected lines of the form 'key: value'" + (key.isEmpty() ? "" : " under '" + key + "'"));
        }
        Map<String, ConfigNode> members = new LinkedHashMap<>();
        for (NodeTuple tuple : mapping.getValue()) {
            String name = tuple.getKeyNode() instanceof ScalarNode scalar ? scalar.getValue() : "";
            boolean isBare = mapping.getFlowStyle() == FlowStyle.FLOW
                    && tuple.getValueNode() instanceof ScalarNode given
                    && given.isPlain()
                    && given.getValue().isEmpty();
            ConfigNode member = new ConfigNode(yaml, name, tuple.getKeyNode(), tuple.getValueNode(), isBare);
            if (members.putIfAbsent(name, member) != null) {
                report(member.setTwice());
            }
        }
        return List.copyOf(members.values());
    }

    /** Returns the child keys by their spelling in {@code known}. Any other key is an error. */
    public Map<String, ConfigNode> membersAmong(String... known) {
        Map<String, ConfigNode> found = new HashMap<>();
        for (ConfigNode member : members()) {
            Optional<String> name = Stream.of(known).filter(member::is).findAny();
            if (name.isEmpty()) {
                report(member.unknown());
            } else if (found.putIfAbsent(name.get(), member) != null) {
                report(member.setTwice());
            }
        }
        return found;
    }

    /** Reads the value of each child key, and leaves out the invalid ones. */
    public <T> Map<String, T> readMembers(Function<ConfigNode, T> reader) {
        Map<String, T> values = new HashMap<>();
        members().forEach(member -> member.read(reader).ifPresent(read -> values.put(member.key(), read)));
        return values;
    }

    /** Returns the entries of a list. Any other value counts as a list of one. */
    public List<ConfigNode> entries() {
        if (value instanceof SequenceNode list) {
            return list.getValue().stream()
                    .map(entry -> new ConfigNode(yaml, key, entry, entry, false))
                    .toList();
        }
        return isNothing() ? List.of() : List.of(this);
    }

    /** Returns it as JSON whose values are all text. */
    public JsonNode toJson(int maxDepth) {
        return toJson(maxDepth, (scalar, text) -> JsonNodeFactory.instance.textNode(text));
    }

    /** Returns it as JSON in which numbers, booleans and null keep their types, unless they are quoted. */
    public JsonNode toTypedJson(int maxDepth) {
        JsonNodeFactory json = JsonNodeFactory.instance;
        return toJson(
                maxDepth,
                (scalar, text) -> scalar.isPlain() && JSON_LITERAL.matcher(text).matches()
                        ? json.rawValueNode(new RawValue(text))
                        : json.textNode(text));
    }

    private JsonNode toJson(int maxDepth, BiFunction<ScalarNode, String, JsonNode> leaves) {
        if (maxDepth == 0) {
            throw mistake("'" + key + "' is nested too deeply");
        }
        JsonNodeFactory json = JsonNodeFactory.instance;
        if (value instanceof ScalarNode scalar) {
            return leaves.apply(scalar, read(self -> expanded(scalar)).orElse(scalar.getValue()));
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
    public String source() {
        return place() + ": '" + key + "'";
    }

    public IllegalArgumentException unknown() {
        return bare ? notAPair() : mistake("unknown key '" + key + "'");
    }

    private IllegalArgumentException notAPair() {
        int column = keyNode.getStartMark().map(mark -> mark.getColumn() + 1).orElse(1);
        return mistake("expected 'key: value' at column " + column
                + ". Put a space after the colon, and quote a value that has a comma");
    }

    private String expanded(ScalarNode scalar) {
        Variables variables = yaml.variables();
        String typed = scalar.getValue();
        String text = variables == null ? typed : variables.expand(typed, source());
        if (!text.equals(typed)) {
            yaml.errors().conceal(text, typed);
        }
        return text;
    }

    public IllegalArgumentException setTwice() {
        return mistake("'" + key + "' is set twice");
    }

    public IllegalArgumentException mistake(String problem) {
        return new IllegalArgumentException(place() + ": " + problem);
    }

    private boolean isNothing() {
        return value instanceof ScalarNode scalar
                && (scalar.getValue().isBlank() || Set.of("~", "null").contains(scalar.getValue()));
    }

    public String place() {
        return file()
                + keyNode.getStartMark()
                        .map(mark -> ", line " + (mark.getLine() + 1))
                        .orElse("");
    }
}
