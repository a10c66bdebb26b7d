package dev.millrace.bench.compare;

import dev.millrace.bench.Terminal;
import dev.millrace.bench.load.Driver;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.rig.Millrace;
import dev.millrace.bench.rig.Sandbox;
import dev.millrace.bench.rig.Schedule;
import dev.millrace.bench.rig.Server;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code bench/compare}. */
@Command(
        name = "bench/compare",
        description = "Measures Millrace, kinesalite and Kafka in turns, and prints rates and ratios as Markdown.")
public final class CompareCommand implements Callable<Integer> {
    @Option(
            names = "--loads",
            split = ",",
            paramLabel = "LOAD",
            description = "Some of put-records, put-record, get-records, fan-out. Default: all.")
    private Set<Load> loads = Load.ofKinesis();

    @Option(
            names = "--systems",
            split = ",",
            paramLabel = "NAME",
            description = "Some of millrace, millrace-sdk, kinesalite, kafka. Default: all.")
    private Set<Entrant> entrants = EnumSet.allOf(Entrant.class);

    @Mixin
    private Schedule schedule = new Schedule();

    private enum Entrant {
        MILLRACE,
        MILLRACE_SDK,
        KINESALITE,
        KAFKA;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    public static void main(String[] arguments) {
        System.exit(Terminal.commandLine(new CompareCommand())
                .registerConverter(Entrant.class, Terminal.oneOf(Entrant.values()))
                .execute(arguments));
    }

    @Override
    public Integer call() throws IOException {
        schedule.check();
        List<Contender> contenders = new ArrayList<>();
        for (Entrant entrant : entrants) {
            contenders.add(install(entrant));
        }
        Scoreboard scoreboard = new Scoreboard();
        for (int round = 1; round <= schedule.rounds(); round++) {
            for (Load load : loads) {
                for (Contender contender : contenders) {
                    measure(round, load, contender, scoreboard);
                }
            }
            // Each system takes its turn at going first.
            Collections.rotate(contenders, 1);
        }
        System.out.printf(
                "%d shards or partitions, records of 1 KiB. %s%n%n%s",
                Server.USUAL_SHARDS, schedule, scoreboard.markdown());
        return ExitCode.OK;
    }

    private Contender install(Entrant entrant) throws IOException {
        return switch (entrant) {
            case MILLRACE -> new MillraceContender(schedule);
            case MILLRACE_SDK ->
                new KinesisContender(
                        Series.MILLRACE_SDK, sandbox -> new Millrace(sandbox).start(), Driver.SDK, schedule);
            case KINESALITE ->
                new KinesisContender(Series.KINESALITE, Kinesalite.install()::start, Driver.REPLAY, schedule);
            case KAFKA -> new KafkaContender(Kafka.install(), schedule);
        };
    }

    private static void measure(int round, Load load, Contender contender, Scoreboard scoreboard) throws IOException {
        try (Sandbox sandbox = new Sandbox()) {
            contender.measure(load, sandbox).forEach((series, figure) -> {
                System.err.printf(Locale.ROOT, "round %d, %s, %s: %,.2f%n", round, load, series, figure);
                scoreboard.add(load, series, figure);
            });
        }
    }
}
