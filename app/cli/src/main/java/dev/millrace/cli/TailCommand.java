package dev.millrace.cli;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.cli.client.Printer;
import dev.millrace.cli.client.Start;
import dev.millrace.cli.client.StreamName;
import dev.millrace.cli.client.Tail;
import dev.millrace.cli.options.HelpOption;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.time.InstantSource;
import java.time.ZoneId;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code millrace tail}: prints a stream's records. */
@Command(
        name = "tail",
        description = "Print a stream's records as they arrive, across reshards.",
        footer = {
            "",
            "Each key's records come in order. The KPL's aggregates are unpacked. It polls, and so shares each shard's read limit.",
            EndpointOptions.CREDENTIALS,
            "",
            "Exits with 0 when it is done, 1 if it cannot read, and 2 for a mistake in the command.",
            "",
            "  millrace tail orders --from 10m",
            "  millrace tail orders --no-follow --json > orders.jsonl"
        },
        sortOptions = false,
        abbreviateSynopsis = true)
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields.
public final class TailCommand implements Callable<Integer> {
    @Parameters(paramLabel = "STREAM", description = "Its name or ARN.")
    private String stream;

    @Option(
            names = "--from",
            paramLabel = "WHEN",
            description =
                    "latest, oldest, an age such as 30s, 10m, 2h or 1d, or a time such as 2027-01-31T09:30Z (default: latest, or oldest with --no-follow).")
    private @Nullable String from;

    @Option(names = "--no-follow", description = "Stop at the newest record.")
    private boolean stopsAtTip;

    @Option(
            names = {"-n", "--count"},
            paramLabel = "N",
            description = "Stop after so many records.")
    private long count = Long.MAX_VALUE;

    @Option(names = "--json", description = "Print each record as JSON, with its key, shard, number and time.")
    private boolean json;

    @Option(
            names = {"-q", "--quiet"},
            description = "Do not say on standard error that it is following.")
    private boolean quiet;

    @Mixin
    private final EndpointOptions endpoint;

    @Mixin
    @SuppressWarnings("UnusedVariable")
    private HelpOption help;

    @Spec
    private CommandSpec spec;

    private final InstantSource realClock;

    public TailCommand(Map<String, String> environment, InstantSource realClock) {
        this.endpoint = new EndpointOptions(environment);
        this.realClock = realClock;
    }

    @Override
    public Integer call() throws IOException {
        StreamName name = new StreamName(stream);
        return endpoint.run(name, connection -> {
            if (count < 1) {
                throw new IllegalArgumentException("--count must be at least 1");
            }
            Start start = StartParser.parse(
                    requireNonNullElse(from, stopsAtTip ? "oldest" : "latest"),
                    realClock.instant(),
                    ZoneId.systemDefault());
            // System.out would hide a closed pipe and a full disk.
            Printer printer = new Printer(new FileOutputStream(FileDescriptor.out), json, count);
            new Tail(connection, name, start, !stopsAtTip, printer, realClock).run(() -> {
                if (!quiet && !stopsAtTip) {
                    spec.commandLine().getErr().println("Following " + stream + ". Ctrl-C ends it.");
                }
            });
            return 0;
        });
    }
}
