package dev.millrace.server.cli;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IDefaultValueProvider;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/** Gives an option that has no flag its value from the environment, or else from the configuration file. */
final class Defaults implements IDefaultValueProvider {
    static final String CONFIG_FLAG = "--config";

    private final Map<String, String> environment;
    private @Nullable ConfigFile file;

    Defaults(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public @Nullable String defaultValue(ArgSpec argument) {
        if (!(argument instanceof OptionSpec option) || option.usageHelp()) {
            return null;
        }
        try {
            // The file is read even if nothing in it is needed, so that its mistakes never go unseen.
            ConfigFile config = configFile(option.command());
            String variable = variableOf(option);
            String value = environment.getOrDefault(variable, "");
            return value.isEmpty() ? config.valueOf(option) : OptionValues.checked(option, value, variable);
        } catch (IllegalArgumentException e) {
            throw new ParameterException(option.command().commandLine(), e.getMessage());
        }
    }

    private ConfigFile configFile(CommandSpec command) {
        if (file == null) {
            OptionSpec config = command.findOption(CONFIG_FLAG);
            String path = config.originalStringValues().isEmpty()
                    ? environment.getOrDefault(variableOf(config), "")
                    : config.originalStringValues().get(0);
            List<OptionSpec> settings = command.options().stream()
                    .filter(option -> !option.usageHelp() && !option.equals(config))
                    .toList();
            file = path.isEmpty() ? ConfigFile.none() : ConfigFile.read(Path.of(path), settings);
        }
        return file;
    }

    private static String variableOf(OptionSpec option) {
        return "MILLRACE_" + option.longestName().substring(2).replace('-', '_').toUpperCase(Locale.ROOT);
    }
}
