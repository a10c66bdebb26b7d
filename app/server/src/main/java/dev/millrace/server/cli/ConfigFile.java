package dev.millrace.server.cli;

import dev.millrace.cli.options.ConfigErrors;
import dev.millrace.cli.options.ConfigNode;
import dev.millrace.cli.options.Variables;
import dev.millrace.cli.options.YamlFile;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.OptionSpec;

/** The settings in a YAML file. Reading continues after an error, which is collected in {@link #errors}. */
final class ConfigFile {
    // These sections hold more than a flag can, so they exist only in the file.
    private static final List<String> SECTIONS = Stream.concat(
                    Stream.of(
                            FunctionOptions.SECTION,
                            RemoteOptions.ENDPOINTS,
                            RemoteOptions.SECRETS,
                            IdentityFile.CREDENTIALS,
                            IdentityFile.ROLES),
                    DeclarationFile.SECTIONS.stream())
            .toList();

    // By the name of the section, or by the flag.
    private final Map<String, ConfigNode> keys = new HashMap<>();
    private final List<OptionSpec> options;
    private final @Nullable Variables variables;
    private final ConfigErrors errors;

    private ConfigFile(List<OptionSpec> options, @Nullable Variables variables, ConfigErrors errors) {
        this.options = options;
        this.variables = variables;
        this.errors = errors;
    }

    static ConfigFile none(ConfigErrors errors) {
        return new ConfigFile(List.of(), null, errors);
    }

    /** Values are read on first use, so a command needs only the variables that its own settings name. */
    static ConfigFile read(YamlFile yaml, List<OptionSpec> options) {
        ConfigFile file = new ConfigFile(options, yaml.variables(), yaml.errors());
        yaml.root("configuration file").ifPresent(root -> root.members().forEach(file::add));
        return file;
    }

    ConfigErrors errors() {
        return errors;
    }

    Optional<ConfigNode> keyOf(OptionSpec option) {
        return find(option.longestName());
    }

    /** Reads each key under one of {@link #SECTIONS}, and leaves out the invalid ones. */
    <T> Map<String, T> section(String name, Function<ConfigNode, Optional<T>> reader) {
        Map<String, T> values = new HashMap<>();
        for (ConfigNode member :
                find(name).flatMap(all -> all.read(ConfigNode::members)).orElse(List.of())) {
            member.read(reader)
                    .flatMap(value -> value)
                    .ifPresent(value -> values.put(member.key().strip(), value));
        }
        return values;
    }

    Optional<ConfigNode> find(String section) {
        return Optional.ofNullable(keys.get(section));
    }

    /** Reads another file with the same keys. It collects its errors separately. */
    ConfigFile readAgain(Path path) {
        return read(new YamlFile(path, variables, new ConfigErrors()), options);
    }

    private void add(ConfigNode setting) {
        Optional<String> name = Stream.concat(
                        SECTIONS.stream(), options.stream().map(OptionSpec::longestName))
                .filter(setting::is)
                .findAny();
        if (name.isEmpty()) {
            setting.report(setting.unknown());
        } else if (keys.putIfAbsent(name.get(), setting) != null) {
            setting.report(setting.setTwice());
        }
    }
}
