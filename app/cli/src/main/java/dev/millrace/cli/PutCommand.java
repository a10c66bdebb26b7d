package dev.millrace.cli;

import dev.millrace.base.Reason;
import dev.millrace.base.json.Jackson;
import dev.millrace.cli.client.ClientException;
import dev.millrace.cli.client.LineProducer;
import dev.millrace.cli.client.PartitionKeys;
import dev.millrace.cli.client.StreamName;
import dev.millrace.cli.options.HelpOption;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code millrace put}: sends lines to a stream. */
@Command(
        name = "put",
        description = "Put each line of a file, or of standard input, to a stream as one record.",
        footer = {
            "",
            "Blank lines are skipped, and records are UTF-8 without line ends. A file is checked whole before any of it is sent. Lines with the same key arrive in order, even under throttling, because each call has only one of them.",
            EndpointOptions.CREDENTIALS,
            "",
            "Exits with 0 if every line was put, 1 if not, and 2 for a mistake in the command.",
            "",
            "  millrace put orders orders.jsonl --key-field customer",
            "  tail -f app.log | millrace put logs"
        },
        sortOptions = false,
        abbreviateSynopsis = true)
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields.
public final class PutCommand implements Callable<Integer> {
    private static final long PROGRESS_NANOS = TimeUnit.SECONDS.toNanos(2);

    @Parameters(index = "0", paramLabel = "STREAM", description = "Its name or ARN.")
    private String stream;

    @Parameters(index = "1", arity = "0..1", paramLabel = "FILE", description = "Default: standard input, as for '-'.")
    private String file = "-";

    @Option(
            names = "--key",
            paramLabel = "TEXT",
            description = "One partition key for all lines (default: another for each).")
    private @Nullable String key;

    @Option(
            names = "--key-field",
            paramLabel = "NAME",
            description = "Take each key from this member of the line's JSON, or from a pointer such as /user/id.")
    private @Nullable String keyField;

    @Option(
            names = "--charset",
            paramLabel = "NAME",
            description = "Encoding of a text without a byte-order mark (default: UTF-8).")
    private String charset = "UTF-8";

    @Option(names = "--json", description = "Print the totals as JSON.")
    private boolean json;

    @Option(
            names = {"-q", "--quiet"},
            description = "Do not report progress on standard error.")
    private boolean quiet;

    @Mixin
    private final EndpointOptions endpoint;

    @Mixin
    @SuppressWarnings("UnusedVariable")
    private HelpOption help;

    @Spec
    private CommandSpec spec;

    private long reportedNanos = System.nanoTime();

    public PutCommand(Map<String, String> environment) {
        this.endpoint = new EndpointOptions(environment);
    }

    @Override
    public Integer call() {
        StreamName name = new StreamName(stream);
        try {
            return endpoint.run(name, connection -> {
                LineProducer.Totals totals = send(new LineProducer(connection, name, keys(), charset()));
                spec.commandLine()
                        .getOut()
                        .println(json ? Jackson.mapper().writeValueAsString(totals) : textOf(totals));
                return 0;
            });
        } catch (IOException e) {
            throw new ClientException("Cannot read the lines: " + Reason.of(e).detail(), e);
        }
    }

    private String textOf(LineProducer.Totals totals) {
        return "Put %d %s to %s: %d bytes, %d retries"
                .formatted(
                        totals.lines(),
                        totals.lines() == 1 ? "line" : "lines",
                        stream,
                        totals.bytes(),
                        totals.retries());
    }

    private LineProducer.Totals send(LineProducer upload) throws IOException {
        if (file.equals("-")) {
            return upload.send(System.in, totals -> report(totals, ""));
        }
        // A file is checked first, or a bad line would leave half of it in the stream. A pipe cannot be read twice, and
        // so is not checked.
        String ofAll = Files.isRegularFile(Path.of(file)) ? " of " + count(upload) : "";
        try (InputStream text = new FileInputStream(file)) {
            return upload.send(text, totals -> report(totals, ofAll));
        }
    }

    private long count(LineProducer upload) throws IOException {
        try (InputStream text = new FileInputStream(file)) {
            return upload.count(text);
        } catch (ClientException e) {
            throw new ClientException(file + ": " + e.getMessage() + " (nothing was put)", e);
        }
    }

    private void report(LineProducer.Totals totals, String ofAll) {
        if (!quiet && System.nanoTime() - reportedNanos > PROGRESS_NANOS) {
            reportedNanos = System.nanoTime();
            spec.commandLine().getErr().println("Lines: " + totals.lines() + ofAll + ", retries: " + totals.retries());
        }
    }

    private PartitionKeys keys() {
        if (key != null && keyField != null) {
            throw new IllegalArgumentException("Give --key or --key-field, not both");
        }
        return key != null
                ? PartitionKeys.fixed(key)
                : keyField != null ? PartitionKeys.inField(keyField) : PartitionKeys.spread();
    }

    private Charset charset() {
        try {
            return Charset.forName(charset.strip());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "--charset " + charset + " is no known encoding, such as UTF-8 or windows-1252", e);
        }
    }
}
