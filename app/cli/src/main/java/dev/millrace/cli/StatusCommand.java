package dev.millrace.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.millrace.base.Reason;
import dev.millrace.base.json.Jackson;
import dev.millrace.cli.client.Status;
import dev.millrace.cli.client.StreamName;
import dev.millrace.cli.options.HelpOption;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code millrace status}: shows an endpoint's streams and deliveries. */
@Command(
        name = "status",
        description = "Show the streams of any Kinesis endpoint and, for Millrace, how its deliveries are doing.",
        footer = {
            "",
            EndpointOptions.CREDENTIALS,
            "",
            "Exits with 0 if all is well, 1 if the endpoint cannot serve, 2 for a mistake in the command, and 3 if a delivery is failing."
        },
        sortOptions = false,
        abbreviateSynopsis = true)
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields.
public final class StatusCommand implements Callable<Integer> {
    @Parameters(arity = "0..1", paramLabel = "STREAM", description = "Only this stream, and what reads it.")
    private @Nullable String stream;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Mixin
    private final EndpointOptions endpoint;

    @Mixin
    @SuppressWarnings("UnusedVariable")
    private HelpOption help;

    @Spec
    private CommandSpec spec;

    public StatusCommand(Map<String, String> environment) {
        this.endpoint = new EndpointOptions(environment);
    }

    @Override
    public Integer call() throws IOException {
        StreamName only = stream == null ? null : new StreamName(stream);
        return endpoint.run(only, connection -> {
            Status status = Status.of(connection, only);
            spec.commandLine().getOut().println(json ? Jackson.mapper().writeValueAsString(status) : textOf(status));
            return status.anyDeliveryFails() ? ExitCodes.PROBLEM_FOUND : 0;
        });
    }

    private static String textOf(Status status) {
        List<Status.DeliveryStatus> deliveries = requireNonNullElse(status.deliveries(), List.of());
        return status.endpoint() + " is up, with " + status.streams().size()
                + (status.streams().size() == 1 ? " stream" : " streams") + " in " + status.region() + "."
                + table(
                        List.of("STREAM", "STATUS", "MODE", "SHARDS", "RETENTION", "CONSUMERS"),
                        status.streams().stream()
                                .map(one -> List.of(
                                        one.name(),
                                        one.status(),
                                        one.mode(),
                                        Integer.toString(one.openShards()),
                                        one.retentionHours() + " h",
                                        Integer.toString(one.consumers())))
                                .toList())
                + table(
                        List.of("DELIVERY", "KIND", "STATUS", "SOURCE", "FRESHNESS", "ERROR"),
                        deliveries.stream()
                                .map(one -> List.of(
                                        one.name(),
                                        one.kind(),
                                        one.status(),
                                        one.source(),
                                        one.freshnessSeconds() == null ? "" : one.freshnessSeconds() + " s",
                                        requireNonNullElse(one.error(), "")))
                                .toList());
    }

    private static String table(List<String> heads, List<List<String>> rows) {
        if (rows.isEmpty()) {
            return "";
        }
        List<List<String>> all = Stream.concat(Stream.of(heads), rows.stream()).toList();
        String layout = IntStream.range(0, heads.size())
                .mapToObj(column -> "%-"
                        + all.stream()
                                .mapToInt(row -> row.get(column).length())
                                .max()
                                .orElseThrow() + "s")
                .collect(joining("  "));
        return all.stream()
                .map(row -> layout.formatted(row.stream().map(Reason::oneLine).toArray())
                        .stripTrailing())
                .collect(joining("\n", "\n\n", ""));
    }
}
