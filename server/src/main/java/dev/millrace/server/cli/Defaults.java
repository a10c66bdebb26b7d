package dev.millrace.server.cli;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Gives each option that has no flag its value from the environment, or else from the configuration file.
 *
 * <p>It runs after parsing. As a provider of picocli's defaults it would be asked before {@code --config} is known, and a
 * switch would turn off what the file had turned on.
 */
final class Defaults {
    static final String CONFIG_FLAG = "--config";

    private final Map<String, String> environment;

    Defaults(Map<String, String> environment) {
        this.environment = environment;
    }

    /** Returns the file. Its mistakes are IllegalArgumentExceptions, with a message for the user. */
    ConfigFile applyTo(CommandSpec command) {
        OptionSpec config = command.findOption(CONFIG_FLAG);
        fill(config, ConfigFile.none());
        Path path = config.getValue();
        // Every command reads the server's file.
        CommandSpec serve =
                requireNonNull(command.root().subcommands().get("serve")).getCommandSpec();
        ConfigFile file = path == null ? ConfigFile.none() : ConfigFile.read(path, settingsOf(serve));
        settingsOf(command).stream()
                .filter(option -> serve.findOption(option.longestName()) != null)
                .forEach(option -> fill(option, file));
        return file;
    }

    private static List<OptionSpec> settingsOf(CommandSpec command) {
        return command.options().stream()
                .filter(option -> !option.usageHelp() && !option.longestName().equals(CONFIG_FLAG))
                .toList();
    }

    private void fill(OptionSpec option, ConfigFile file) {
        if (option.command().commandLine().getParseResult().hasMatchedOption(option)) {
            return;
        }
        String variable = "MILLRACE_"
                + option.longestName().substring(2).replace('-', '_').toUpperCase(Locale.ROOT);
        String text = environment.getOrDefault(variable, "");
        Object value = text.isEmpty() ? file.valueOf(option) : OptionValues.parse(option, text, variable);
        if (value != null) {
            option.setValue(value);
        }
    }
}
