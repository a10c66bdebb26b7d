package dev.millrace.server.cli;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.access.buckets.BucketCheck;
import dev.millrace.access.keys.KeyCheck;
import dev.millrace.base.disk.LocalDisk;
import dev.millrace.base.json.Jackson;
import dev.millrace.cli.ExitCodes;
import dev.millrace.cli.options.HelpOption;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.model.InlineSecrets;
import dev.millrace.server.SecuritySettings;
import dev.millrace.store.Cluster;
import dev.millrace.store.LogId;
import dev.millrace.store.SingleNode;
import dev.millrace.store.State;
import dev.millrace.store.embedded.Inspection;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code millrace check}: verifies a data directory that no server is using. */
@Command(
        name = "check",
        description = "Verify the checksums and keys of a data directory, without changing it.",
        footer = {
            "",
            "Stop the server first, or check a copy. It covers records, indexes and state. Of objects in local buckets, it covers only the keys.",
            "It unwraps every data key with the keyring. Keys at a KMS endpoint are listed, and not checked.",
            "",
            "Exits with 0 if nothing is damaged, 1 if it cannot check, 2 for a mistake in the command, and 3 if it finds damage."
        },
        sortOptions = false,
        abbreviateSynopsis = true)
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields.
final class CheckCommand implements Callable<Integer> {
    @Parameters(arity = "0..1", paramLabel = "DIR", description = "The same as --data.")
    private @Nullable Path named;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            defaultValue = "millrace-data",
            description = "Data directory (default: ./millrace-data).")
    private Path data;

    @Option(names = "--keyring", paramLabel = "FILE", description = "The master keys (default: DIR/keyring.json).")
    private @Nullable Path keyring;

    @Option(
            names = Defaults.CONFIG_FLAG,
            paramLabel = "FILE",
            description = "The server's YAML file, for those two settings.")
    @SuppressWarnings("UnusedVariable") // Defaults reads it.
    private @Nullable Path config;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Mixin
    @SuppressWarnings("UnusedVariable")
    private HelpOption help;

    @Spec
    private CommandSpec spec;

    private final Defaults defaults;

    /**
     * The members of {@code --json}.
     *
     * @param uncheckedKeys the ARNs of master keys at a KMS endpoint
     */
    private record Report(
            long records,
            long bytes,
            long items,
            long dataKeys,
            List<Inspection.Finding> damage,
            List<Inspection.Finding> notes,
            List<String> uncheckedKeys) {}

    CheckCommand(Defaults defaults) {
        this.defaults = defaults;
    }

    @Override
    public Integer call() throws IOException {
        if (named != null && spec.commandLine().getParseResult().hasMatchedOption("--data")) {
            throw new ParameterException(spec.commandLine(), "Give DIR or --data, not both");
        }
        try {
            defaults.applyTo(spec);
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), e.getMessage());
        }
        Report found = check(requireNonNullElse(named, data));
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.println(Jackson.mapper().writeValueAsString(found));
        } else {
            found.damage().forEach(finding -> out.println("Damaged: " + finding));
            found.notes().forEach(finding -> out.println("Harmless: " + finding));
            found.uncheckedKeys().forEach(key -> out.println("Not checked: " + key + " is at a KMS endpoint"));
            if (found.dataKeys() > 0) {
                out.println("Data keys unwrapped: " + found.dataKeys() + ".");
            }
            out.println("Checked %d records in %d bytes, and %d items of state. %s"
                    .formatted(
                            found.records(),
                            found.bytes(),
                            found.items(),
                            found.damage().isEmpty()
                                    ? "Nothing is damaged."
                                    : "Damaged files: "
                                            + found.damage().stream()
                                                    .map(Inspection.Finding::file)
                                                    .distinct()
                                                    .count() + "."));
        }
        return found.damage().isEmpty() ? 0 : ExitCodes.PROBLEM_FOUND;
    }

    private Report check(Path directory) throws IOException {
        Path keyringFile = requireNonNullElse(keyring, SecuritySettings.keyringIn(directory));
        KeyCheck keys = new KeyCheck(keyringFile);
        Inspection files = Inspection.of(directory, state -> {
            Map<LogId, String> owners = ownersIn(state);
            keys.checkLogs(state, owners);
            new DeliveryStreams(state, new SingleNode()).all().forEach(stream -> InlineSecrets.check(stream, keys));
            return owners;
        });
        List<Inspection.Finding> objects = BucketCheck.run(new LocalDisk(), directory.resolve("buckets"), keys);
        return new Report(
                files.records(),
                files.bytes(),
                files.items(),
                keys.unwrapped(),
                Stream.of(files.damage(), objects, inFile(keyringFile, keys.damage()))
                        .flatMap(List::stream)
                        .toList(),
                Stream.concat(files.notes().stream(), inFile(keyringFile, keys.notes()).stream())
                        .toList(),
                keys.atKms());
    }

    private static List<Inspection.Finding> inFile(Path file, List<KeyCheck.Finding> findings) {
        return findings.stream()
                .map(found -> new Inspection.Finding(file.toString(), found.owner(), found.problem()))
                .toList();
    }

    /**
     * Returns the logs that must exist, and their owners. A resource that is being created or deleted may rightly have
     * no log.
     */
    private static Map<LogId, String> ownersIn(State state) {
        Map<LogId, String> owners = new HashMap<>();
        Cluster alone = new SingleNode();
        new Catalog(state, alone)
                .all().stream()
                        .filter(DataStream::servesData)
                        .forEach(stream -> owners.put(stream.log(), stream.arn().toString()));
        new DeliveryStreams(state, alone)
                .all().stream()
                        .filter(stream -> stream.servesData() && stream.takesPuts())
                        .forEach(stream -> owners.put(stream.log(), stream.arn().toString()));
        return owners;
    }
}
