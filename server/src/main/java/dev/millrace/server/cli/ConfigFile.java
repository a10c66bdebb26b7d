package dev.millrace.server.cli;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import picocli.CommandLine.Model.OptionSpec;

/** The settings in a YAML file. Its mistakes are IllegalArgumentExceptions that name the line. */
final class ConfigFile {
    private final Map<String, Object> valuesByFlag = new HashMap<>();

    private ConfigFile() {}

    static ConfigFile none() {
        return new ConfigFile();
    }

    static ConfigFile read(Path path, List<OptionSpec> options) {
        ConfigFile file = new ConfigFile();
        Node root = parse(path).orElse(null);
        if (root instanceof MappingNode settings) {
            settings.getValue().forEach(setting -> file.add(path, setting, options));
        } else if (root != null && !textOf(root).equals(Optional.of(""))) {
            throw new IllegalArgumentException(place(path, root) + ": expected lines of the form 'key: value'");
        }
        return file;
    }

    @Nullable
    Object valueOf(OptionSpec option) {
        return valuesByFlag.get(option.longestName());
    }

    private void add(Path path, NodeTuple setting, List<OptionSpec> options) {
        String key = textOf(setting.getKeyNode()).orElse("");
        String place = place(path, setting.getKeyNode());
        OptionSpec option = options.stream()
                .filter(candidate -> letters(candidate.longestName()).equals(letters(key)))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException(place + ": unknown key '" + key + "'"));
        String text = textOf(setting.getValueNode())
                .filter(value -> !value.isBlank() && !value.equals("~") && !value.equals("null"))
                .orElseThrow(() -> new IllegalArgumentException(place + ": '" + key + "' needs a single value"));
        Object value = option.type() == Path.class
                ? path.resolveSibling(text)
                : OptionValues.parse(option, text, place + ": '" + key + "'");
        if (valuesByFlag.put(option.longestName(), value) != null) {
            throw new IllegalArgumentException(place + ": '" + key + "' is set twice");
        }
    }

    // Only the nodes are built, so values stay as they were typed: "off" is no boolean, and "007" no number.
    private static Optional<Node> parse(Path path) {
        try (InputStream bytes = Files.newInputStream(path)) {
            return new Compose(LoadSettings.builder().build()).composeInputStream(bytes);
        } catch (NoSuchFileException e) {
            throw new IllegalArgumentException("The configuration file " + path + " does not exist");
        } catch (MarkedYamlEngineException e) {
            String line = e.getProblemMark()
                    .map(mark -> ", line " + (mark.getLine() + 1))
                    .orElse("");
            throw new IllegalArgumentException(path + line + ": " + e.getProblem());
        } catch (IOException | YamlEngineException e) {
            String reason = e.getCause() instanceof CharacterCodingException ? "it is not UTF-8 text" : e.getMessage();
            throw new IllegalArgumentException("Cannot read " + path + ": " + reason);
        } catch (StackOverflowError e) {
            throw new IllegalArgumentException("Cannot read " + path + ": it is nested too deeply");
        }
    }

    private static Optional<String> textOf(Node node) {
        return node instanceof ScalarNode scalar ? Optional.of(scalar.getValue()) : Optional.empty();
    }

    /** Makes test-controls, test_controls and testControls one key. */
    private static String letters(String name) {
        return name.strip().replaceAll("[-_]", "").toLowerCase(Locale.ROOT);
    }

    private static String place(Path path, Node node) {
        return path
                + node.getStartMark()
                        .map(mark -> ", line " + (mark.getLine() + 1))
                        .orElse("");
    }
}
