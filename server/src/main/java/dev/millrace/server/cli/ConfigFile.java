package dev.millrace.server.cli;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.Node;
import picocli.CommandLine.Model.OptionSpec;

/** The settings in a YAML file. Its mistakes are IllegalArgumentExceptions that name the line. */
final class ConfigFile {
    // These hold more than a flag can, so only the file has them.
    private static final List<String> SECTIONS = Stream.concat(
                    Stream.of(
                            FunctionOptions.SECTION,
                            RemoteOptions.ENDPOINTS,
                            RemoteOptions.SECRETS,
                            IdentityFile.CREDENTIALS,
                            IdentityFile.ROLES),
                    DeclarationFile.SECTIONS.stream())
            .toList();

    private final Map<String, Object> valuesByFlag = new HashMap<>();
    private final Map<String, Section> sections = new HashMap<>();
    private final List<OptionSpec> options;

    private ConfigFile(List<OptionSpec> options) {
        this.options = options;
    }

    static ConfigFile none() {
        return new ConfigFile(List.of());
    }

    static ConfigFile read(Path path, List<OptionSpec> options) {
        ConfigFile file = new ConfigFile(options);
        rootOf(path, "configuration file").ifPresent(root -> root.members().forEach(file::add));
        return file;
    }

    @Nullable
    Object valueOf(OptionSpec option) {
        return valuesByFlag.get(option.longestName());
    }

    /** Returns the keys under one of {@link #SECTIONS}. */
    List<Section> section(String name) {
        return find(name).map(Section::members).orElse(List.of());
    }

    Optional<Section> find(String section) {
        return Optional.ofNullable(sections.get(section));
    }

    /** Reads a file that takes the same keys. */
    ConfigFile readAgain(Path path) {
        return read(path, options);
    }

    /** Reads any YAML file. {@code kind} says what it is, for the message if it does not exist. */
    static Optional<Section> rootOf(Path path, String kind) {
        return parse(path, kind).map(root -> new Section(path, "", root, root));
    }

    // Only the nodes are built, so values stay as they were typed: "off" is no boolean, and "007" no number.
    private static Optional<Node> parse(Path path, String kind) {
        try (InputStream bytes = Files.newInputStream(path)) {
            return new Compose(LoadSettings.builder().build()).composeInputStream(bytes);
        } catch (NoSuchFileException e) {
            throw new IllegalArgumentException("The " + kind + " " + path + " does not exist");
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

    private void add(Section setting) {
        String section = SECTIONS.stream().filter(setting::is).findAny().orElse(null);
        if (section != null) {
            if (sections.put(section, setting) != null) {
                throw setting.setTwice();
            }
            return;
        }
        OptionSpec option = options.stream()
                .filter(candidate -> setting.is(candidate.longestName()))
                .findAny()
                .orElseThrow(setting::unknown);
        Object value = option.type() == Path.class
                ? setting.file().resolveSibling(setting.text())
                : OptionValues.parse(option, setting.text(), setting.source());
        if (valuesByFlag.put(option.longestName(), value) != null) {
            throw setting.setTwice();
        }
    }
}
