package dev.millrace.bench.capacity;

import dev.millrace.bench.Quantities;
import dev.millrace.bench.Terminal;
import dev.millrace.bench.rig.Figures;
import dev.millrace.bench.rig.Schedule;
import java.io.IOException;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code bench/capacity}. */
@Command(
        name = "bench/capacity",
        description =
                "Measures Millrace's start-up, and Millrace with much data, many shards, many streams, small records, and signatures and encryption. Needs Linux.")
public final class CapacityCommand implements Callable<Integer> {
    @Option(
            names = "--parts",
            split = ",",
            paramLabel = "PART",
            description = "Some of start-up, volume, shards, streams, small-records, security, tenfold. Default: all.")
    private Set<Part> parts = EnumSet.allOf(Part.class);

    @Option(
            names = "--volume",
            paramLabel = "SIZE",
            defaultValue = "10GB",
            converter = Quantities.Size.class,
            description = "What the volume part, which runs once, writes and restarts on. Default: ${DEFAULT-VALUE}.")
    private long volumeBytes;

    @Mixin
    private Schedule schedule = new Schedule();

    private enum Part {
        START_UP,
        VOLUME,
        SHARDS,
        STREAMS,
        SMALL_RECORDS,
        SECURITY,
        TENFOLD;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    public static void main(String[] arguments) {
        System.exit(Terminal.commandLine(new CapacityCommand())
                .registerConverter(Part.class, Terminal.oneOf(Part.values()))
                .execute(arguments));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        schedule.check();
        Figures figures = new Figures();
        for (Part part : parts) {
            switch (part) {
                case START_UP -> new StartUp(schedule, figures).measure();
                case VOLUME -> new LargeVolume(volumeBytes, figures).measure();
                case SHARDS -> new ManyShards(schedule, figures).measureShards();
                case STREAMS -> new ManyShards(schedule, figures).measureStreams();
                case SMALL_RECORDS -> new SmallRecords(schedule, figures).measure();
                case SECURITY -> new SecuredWrites(schedule, figures).measure();
                case TENFOLD -> new TenfoldLoad(schedule, figures).measure();
            }
        }
        System.out.printf("%s A figure without a range was taken once.%n%n%s", schedule, figures.table());
        return ExitCode.OK;
    }
}
