package dev.millrace.server.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.cli.options.ConfigErrors;
import dev.millrace.cli.options.ConfigNode;
import dev.millrace.cli.options.OptionValues;
import dev.millrace.cli.options.Variables;
import dev.millrace.cli.options.YamlFile;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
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

    private static final Pattern FLAG = Pattern.compile("--[a-z0-9-]+");
    // For a service named millrace, Kubernetes and Docker links set MILLRACE_PORT to a value of this form.
    private static final Pattern SERVICE_LINK = Pattern.compile("(tcp|udp|sctp)://.*");

    private final Map<String, String> environment;
    private final Variables variables;
    private final ConfigErrors errors = new ConfigErrors();
    private final Map<String, Filled> filledByFlag = new HashMap<>();
    private final Set<String> faultyFlags = new HashSet<>();

    /** @param source the variable, or the file's line and key */
    private record Filled(
            OptionSpec option, String source, @Nullable Object builtIn) {}

    Defaults(Map<String, String> environment) {
        this(environment, new Variables(environment));
    }

    Defaults(Map<String, String> environment, Variables variables) {
        this.environment = environment;
        this.variables = variables;
    }

    /** Fills in the options. Throws one IllegalArgumentException for all errors, with a message for the user. */
    void applyTo(CommandSpec command) {
        fill(command).errors().throwIfAny();
    }

    /** As {@link #applyTo}, but leaves the errors in the returned file, so that more can be added. */
    ConfigFile fill(CommandSpec command) {
        OptionSpec config = command.findOption(CONFIG_FLAG);
        fill(config, ConfigFile.none(errors));
        Path path = config.getValue();
        // Every command reads the server's file.
        CommandSpec serve =
                requireNonNull(command.root().subcommands().get("serve")).getCommandSpec();
        ConfigFile file = path == null
                ? ConfigFile.none(errors)
                : ConfigFile.read(new YamlFile(path, variables, errors), settingsOf(serve));
        settingsOf(command).stream()
                .filter(option -> serve.findOption(option.longestName()) != null)
                .forEach(option -> fill(option, file));
        return file;
    }

    /**
     * Runs a check of options, whose IllegalArgumentExceptions name flags. Each error is collected with the place where
     * the flag was set. That setting is then reset and the check runs again, to find the next error.
     */
    <T> Optional<T> check(Supplier<T> check) {
        while (true) {
            try {
                return Optional.of(check.get());
            } catch (IllegalArgumentException e) {
                String message = String.valueOf(e.getMessage());
                List<String> named =
                        FLAG.matcher(message).results().map(MatchResult::group).toList();
                Optional<Filled> blamed = named.stream()
                        .filter(filledByFlag::containsKey)
                        .findFirst()
                        .map(filledByFlag::remove);
                // An error that names an already faulty setting is only a consequence, and is not reported.
                if (named.stream().noneMatch(faultyFlags::contains)) {
                    errors.add(blamed.map(filled -> filled.source() + ": ").orElse("") + message);
                }
                if (blamed.isEmpty()) {
                    return Optional.empty();
                }
                blamed.get().option().setValue(blamed.get().builtIn());
                faultyFlags.add(blamed.get().option().longestName());
            }
        }
    }

    private static List<OptionSpec> settingsOf(CommandSpec command) {
        return command.options().stream()
                .filter(option -> !option.usageHelp() && !option.longestName().equals(CONFIG_FLAG))
                .toList();
    }

    private void fill(OptionSpec option, ConfigFile file) {
        Optional<ConfigNode> key = file.keyOf(option);
        // An error in the file is reported even if a flag or a variable overrides the value.
        Optional<Object> inFile = key.flatMap(given -> given.read(setting -> OptionValues.parse(option, setting)));
        if (option.command().commandLine().getParseResult().hasMatchedOption(option)) {
            return;
        }
        String variable = "MILLRACE_"
                + option.longestName().substring(2).replace('-', '_').toUpperCase(Locale.ROOT);
        String text = environment.getOrDefault(variable, "");
        if (!text.isEmpty()
                && !(variable.endsWith("_PORT") && SERVICE_LINK.matcher(text).matches())) {
            set(
                    option,
                    variable,
                    errors.attempt(() -> OptionValues.parse(option, text, variable))
                            .orElse(null));
        } else {
            key.ifPresent(given -> set(option, given.source(), inFile.orElse(null)));
        }
    }

    /** {@code value} is null if it could not be read. */
    private void set(OptionSpec option, String source, @Nullable Object value) {
        if (value == null) {
            faultyFlags.add(option.longestName());
        } else {
            filledByFlag.put(option.longestName(), new Filled(option, source, option.getValue()));
            option.setValue(value);
        }
    }
}
