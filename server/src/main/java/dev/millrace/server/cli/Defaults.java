package dev.millrace.server.cli;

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

    /** Its mistakes are IllegalArgumentExceptions, with a message for the user. */
    void applyTo(CommandSpec command) {
        OptionSpec config = command.findOption(CONFIG_FLAG);
        List<OptionSpec> settings = command.options().stream()
                .filter(option -> !option.usageHelp() && !option.equals(config))
                .toList();
        fill(config, ConfigFile.none());
        Path path = config.getValue();
        ConfigFile file = path == null ? ConfigFile.none() : ConfigFile.read(path, settings);
        settings.forEach(option -> fill(option, file));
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
