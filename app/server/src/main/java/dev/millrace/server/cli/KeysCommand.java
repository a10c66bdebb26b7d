package dev.millrace.server.cli;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.access.keys.KeyringFile;
import dev.millrace.base.Reason;
import dev.millrace.cli.options.HelpOption;
import dev.millrace.server.SecuritySettings;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code millrace keys}: changes the keyring's file, which a running server follows. */
@Command(
        name = "keys",
        description = "Manage the master keys of the keyring.",
        customSynopsis = "millrace keys [OPTIONS] ACTION",
        footer = {
            "",
            "Actions:",
            "  create [ALIAS]   Make a key, and print its id.",
            "  alias ALIAS KEY  Give a key an alias, and take it from any other.",
            "  list             Show each key's id, state, time of creation and aliases.",
            "  disable KEY      Refuse all use of a key. What it has encrypted is kept.",
            "  enable KEY       Undo that.",
            "",
            "KEY is an id, an alias or an ARN.",
            "A server that cannot write to its keyring needs aws/firehose, aws/kinesis and aws/s3 made with 'create'."
        },
        sortOptions = false)
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields.
final class KeysCommand implements Callable<Integer> {
    @Parameters(hidden = true)
    private List<String> words = List.of();

    @Option(names = "--keyring", paramLabel = "FILE", description = "The keyring (default: DIR/keyring.json).")
    private @Nullable Path keyring;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            defaultValue = "millrace-data",
            description = "Data directory (default: ./millrace-data).")
    private Path data;

    @Option(
            names = Defaults.CONFIG_FLAG,
            paramLabel = "FILE",
            description = "The server's YAML file, for those two settings.")
    @SuppressWarnings("UnusedVariable") // Defaults reads it.
    private @Nullable Path config;

    @Mixin
    @SuppressWarnings("UnusedVariable")
    private HelpOption help;

    @Spec
    private CommandSpec spec;

    private final Defaults defaults;
    private final InstantSource realClock;

    KeysCommand(Defaults defaults, InstantSource realClock) {
        this.defaults = defaults;
        this.realClock = realClock;
    }

    @Override
    public Integer call() {
        try {
            defaults.applyTo(spec);
            run(
                    new KeyringFile(requireNonNullElse(keyring, SecuritySettings.keyringIn(data))),
                    spec.commandLine().getOut());
            return 0;
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), e.getMessage());
        } catch (IOException e) {
            spec.commandLine().getErr().println("millrace: " + Reason.of(e).detail());
            return CommandLine.ExitCode.SOFTWARE;
        }
    }

    private void run(KeyringFile file, PrintWriter out) throws IOException {
        switch (words.isEmpty() ? "" : words.get(0) + " " + (words.size() - 1)) {
            case "create 0" -> out.println(file.create(null, realClock.millis()).id());
            case "create 1" ->
                out.println(file.create(words.get(1), realClock.millis()).id());
            case "alias 2" -> file.alias(words.get(1), words.get(2));
            case "list 0" -> file.read().forEach(key -> out.println(describe(key)));
            case "disable 1" -> file.setEnabled(words.get(1), false);
            case "enable 1" -> file.setEnabled(words.get(1), true);
            default ->
                throw new IllegalArgumentException(
                        "The action is create [ALIAS], alias ALIAS KEY, list, disable KEY or enable KEY");
        }
    }

    private static String describe(KeyringFile.Key key) {
        return "%-36s  %-8s  %s  %s"
                .formatted(
                        key.id(),
                        key.enabled() ? "enabled" : "disabled",
                        Instant.ofEpochSecond(key.createdMillis() / 1000),
                        String.join(" ", key.aliases()))
                .strip();
    }
}
