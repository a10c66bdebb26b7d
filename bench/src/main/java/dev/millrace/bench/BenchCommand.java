package dev.millrace.bench;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.bench.endpoint.Endpoint;
import dev.millrace.bench.load.Driver;
import dev.millrace.bench.load.Encoding;
import dev.millrace.bench.load.FanOut;
import dev.millrace.bench.load.Limit;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Shard;
import dev.millrace.bench.load.Workload;
import dev.millrace.bench.replay.FanOutRun;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code millrace bench}. Its flags and its JSON are public. */
@Command(
        name = "millrace bench",
        description = "Loads a Kinesis endpoint, and reports records/s, MB/s and latency.",
        footer = {
            "",
            "Without --duration or --bytes, puts run for 10s and get-records reads each record once. With either, get-records starts over at the end of a shard.",
            "",
            "fan-out puts single records at a steady rate. Its latency runs from the moment a put is due to the record's arrival at a subscriber.",
            "",
            "Reads AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, AWS_REGION and AWS_CA_BUNDLE. Without them it signs with a dummy key for us-east-1."
        })
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class BenchCommand implements Runnable {
    private static final Duration USUAL_DURATION = Duration.ofSeconds(10);

    @Spec
    private CommandSpec spec;

    @Parameters(paramLabel = "LOAD", description = "put-records, put-record, get-records or fan-out.")
    private Load load;

    @Option(
            names = "--endpoint",
            paramLabel = "URL",
            defaultValue = "http://127.0.0.1:4567",
            description = "Default: ${DEFAULT-VALUE}.")
    private URI endpoint;

    @Option(
            names = "--client",
            paramLabel = "NAME",
            defaultValue = "replay",
            description = "replay (default) sends prepared requests; sdk uses the AWS SDK for Java.")
    private Driver driver;

    @Option(
            names = "--encoding",
            paramLabel = "NAME",
            description = "json (default) or cbor. The SDK always sends cbor.")
    private @Nullable Encoding encoding;

    @Option(
            names = "--connections",
            paramLabel = "N",
            description = "Default: 8 for put-records, 64 for put-record and fan-out, 4 for get-records.")
    private @Nullable Integer connections;

    @Option(
            names = "--records-per-call",
            paramLabel = "N",
            description = "Default: 500 for put-records, 1000 for get-records.")
    private @Nullable Integer recordsPerCall;

    @Option(
            names = "--record-size",
            paramLabel = "SIZE",
            defaultValue = "1KiB",
            converter = Quantities.Size.class,
            description = "Random bytes in each record. Default: ${DEFAULT-VALUE}.")
    private long recordBytes;

    @Option(names = "--duration", paramLabel = "TIME", description = "Stop after this time, such as 30s or 2m.")
    private @Nullable Duration duration;

    @Option(
            names = "--bytes",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "Stop after this much record data, such as 10GB.")
    private @Nullable Long bytes;

    @Option(
            names = "--warm-up",
            paramLabel = "TIME",
            defaultValue = "3s",
            description = "Run uncounted for this long first, or up to --bytes. Default: ${DEFAULT-VALUE}.")
    private Duration warmUp;

    @Option(
            names = "--streams",
            paramLabel = "N",
            defaultValue = "1",
            description = "Streams to create and load together. Default: ${DEFAULT-VALUE}.")
    private int streams;

    @Option(
            names = "--shards",
            paramLabel = "N",
            defaultValue = "16",
            description = "Shards in each of them. Default: ${DEFAULT-VALUE}.")
    private int shardsEach;

    @Option(
            names = "--backlog",
            paramLabel = "SIZE",
            defaultValue = "256MB",
            converter = Quantities.Size.class,
            description = "What to write to them before get-records. Default: ${DEFAULT-VALUE}.")
    private long backlogBytes;

    @Option(
            names = "--rate",
            paramLabel = "N",
            defaultValue = "" + FanOut.USUAL_RATE,
            description = "Records a second for fan-out. Default: ${DEFAULT-VALUE}.")
    private int rate;

    @Option(
            names = "--consumers",
            paramLabel = "N",
            defaultValue = "1",
            description = "Consumers for fan-out, each of every shard. Default: ${DEFAULT-VALUE}.")
    private int consumers;

    @Option(names = "--keep", description = "Do not delete the streams afterwards.")
    private boolean keep;

    @Option(
            names = "--stream",
            paramLabel = "NAME",
            description = "Use this existing stream instead, and leave it in place.")
    private @Nullable String existingStream;

    @Option(names = "--json", description = "Print the result as one JSON object.")
    private boolean json;

    public static void main(String[] arguments) {
        System.exit(Terminal.commandLine(new BenchCommand()).execute(arguments));
    }

    @Override
    public void run() {
        checkOptions();
        Workload workload = workload();
        FanOut fanOut = load == Load.FAN_OUT ? new FanOut(rate, consumers) : null;
        try (Generator generator = new Generator(Endpoint.of(endpoint, System.getenv()));
                Cleanup cleanup = new Cleanup()) {
            if (!keep) {
                cleanup.add(generator.controlPlane()::deleteCreatedStreams);
            }
            cleanup.add(generator.controlPlane()::deregisterConsumers);
            List<Shard> shards = existingStream == null
                    ? createStreams(generator, workload)
                    : generator.controlPlane().shardsOf(existingStream);
            Report report = new Report(
                    workload,
                    fanOut,
                    shards,
                    fanOut == null
                            ? generator.run(workload, shards, warmUp, limit())
                            : generator.fanOut(
                                    workload, shards, fanOut, warmUp, requireNonNullElse(duration, USUAL_DURATION)));
            spec.commandLine().getOut().println(json ? report.json() : report.text());
        }
    }

    private List<Shard> createStreams(Generator generator, Workload workload) {
        List<Shard> shards = generator.controlPlane().createStreams(streams, shardsEach);
        if (keep) {
            spec.commandLine().getErr().println("Keeping " + String.join(" ", Generator.streamsOf(shards)));
        }
        if (load == Load.GET_RECORDS) {
            generator.writeBacklog(workload, shards, Limit.NONE.withBytes(backlogBytes));
        }
        return shards;
    }

    private void checkOptions() {
        require(streams > 0 && shardsEach > 0, "--streams and --shards must be at least 1");
        require(duration == null || !duration.isZero(), "--duration must be more than 0");
        require(driver != Driver.SDK || encoding != Encoding.JSON, "--client sdk always sends cbor");
        require(load == Load.GET_RECORDS || !isGiven("--backlog"), "--backlog is only for get-records");
        if (load == Load.FAN_OUT) {
            checkFanOutOptions();
        } else {
            require(!isGiven("--rate") && !isGiven("--consumers"), "--rate and --consumers are only for fan-out");
        }
        for (String option : List.of("--streams", "--shards", "--backlog")) {
            require(existingStream == null || !isGiven(option), option + " cannot be combined with --stream");
        }
    }

    private void checkFanOutOptions() {
        require(
                driver == Driver.REPLAY && streams == 1 && bytes == null,
                "fan-out takes one stream, the replay client, and no --bytes");
        require(
                recordBytes >= FanOutRun.STAMP_BYTES,
                "fan-out needs records of at least " + FanOutRun.STAMP_BYTES + " bytes");
        require(
                warmUp.plus(requireNonNullElse(duration, USUAL_DURATION)).compareTo(FanOutRun.LONGEST) <= 0,
                "fan-out runs for at most " + FanOutRun.LONGEST.toMinutes()
                        + "m with its warm-up, since subscriptions expire");
    }

    private Workload workload() {
        Workload workload = new Workload(
                load,
                Driver.REPLAY,
                requireNonNullElse(encoding, Encoding.JSON),
                requireNonNullElse(connections, load.usualConnections()),
                requireNonNullElse(recordsPerCall, load.usualRecordsPerCall()),
                (int) Math.min(recordBytes, Integer.MAX_VALUE));
        return driver == Driver.SDK ? workload.throughSdk() : workload;
    }

    private Limit limit() {
        Limit limit = bytes == null ? Limit.NONE : Limit.NONE.withBytes(bytes);
        if (duration != null) {
            return limit.withDuration(duration);
        }
        return bytes == null && load != Load.GET_RECORDS ? limit.withDuration(USUAL_DURATION) : limit;
    }

    private boolean isGiven(String option) {
        return spec.commandLine().getParseResult().hasMatchedOption(option);
    }

    private void require(boolean condition, String complaint) {
        if (!condition) {
            throw new ParameterException(spec.commandLine(), complaint);
        }
    }
}
