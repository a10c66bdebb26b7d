package dev.millrace.bench.compare;

import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Workload;
import dev.millrace.bench.rig.Samples;
import dev.millrace.bench.rig.Table;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The figures of all rounds, and what they say about the targets. */
final class Scoreboard {
    private static final List<Ratio> RATIOS = List.of(
            new Ratio(Load.PUT_RECORDS, Series.MILLRACE, Series.KAFKA, "1.3x, aiming for 1.5x"),
            new Ratio(Load.PUT_RECORDS, Series.MILLRACE, Series.KINESALITE, "30x"),
            new Ratio(Load.PUT_RECORDS, Series.MILLRACE_SDK, Series.KAFKA, "none"),
            new Ratio(Load.PUT_RECORD, Series.MILLRACE, Series.KINESALITE, "7x"),
            new Ratio(Load.GET_RECORDS, Series.MILLRACE, Series.KAFKA, "1.5x"),
            new Ratio(Load.GET_RECORDS, Series.MILLRACE, Series.KAFKA_FIRST_RUN, "none"),
            new Ratio(Load.GET_RECORDS, Series.MILLRACE_CBOR, Series.KAFKA, "none"),
            new Ratio(Load.GET_RECORDS, Series.MILLRACE_FIRST_PASS, Series.KAFKA, "none"),
            new Ratio(Load.GET_RECORDS, Series.MILLRACE_SDK, Series.KAFKA, "none"),
            new Ratio(Load.FAN_OUT, Series.MILLRACE, Series.KAFKA, "at most 1x"),
            new Ratio(Load.FAN_OUT, Series.MILLRACE, Series.KAFKA_STEADY, "none"));

    private static final String NOTE = """
            Millrace and kinesalite are driven by a generator that replays fixed bytes. It costs less than
            Kafka's clients do, and on one machine the server gets the processor time that its client leaves.
            The Java SDK's rows show a full client. Reads are warm, except in Millrace's first pass: Millrace
            writes with direct I/O where it can, so that pass comes from the disk. Kafka's own latency tool sends
            one record at a time, at no set rate, and rounds down to whole milliseconds.
            """;

    private final Map<Line, List<Double>> figures =
            new TreeMap<>(Comparator.comparing(Line::load).thenComparing(Line::series));

    private record Line(Load load, Series series) {}

    private record Ratio(Load load, Series ours, Series theirs, String target) {}

    void add(Load load, Series series, double figure) {
        figures.computeIfAbsent(new Line(load, series), line -> new ArrayList<>())
                .add(figure);
    }

    String markdown() {
        return String.join("\n", rates().toString(), latencies().toString(), ratios().toString(), NOTE);
    }

    private Table rates() {
        Table table = new Table("Load", "System", "Records/s", "MB/s");
        figures.forEach((line, values) -> {
            Samples samples = new Samples(values);
            Load load = line.load();
            if (load == Load.FAN_OUT) {
                return;
            }
            table.add(
                    Table.cell(
                            "%s, %,d a call, %d connections",
                            load.operation(), load.usualRecordsPerCall(), load.usualConnections()),
                    line.series().toString(),
                    samples.summary("%,.0f"),
                    Table.cell("%,.1f", samples.median() * Workload.USUAL_RECORD_BYTES / 1e6));
        });
        return table;
    }

    private Table latencies() {
        Table table = new Table("From a put to its reader, at 1,000 records/s", "p99, ms");
        figures.forEach((line, values) -> {
            if (line.load() == Load.FAN_OUT) {
                table.add(line.series().toString(), new Samples(values).summary("%.2f"));
            }
        });
        return table;
    }

    private Table ratios() {
        Table table = new Table("Load", "System", "Against", "Ratio of medians", "Target");
        for (Ratio ratio : RATIOS) {
            List<Double> ours = figures.get(new Line(ratio.load(), ratio.ours()));
            List<Double> theirs = figures.get(new Line(ratio.load(), ratio.theirs()));
            if (ours != null && theirs != null) {
                table.add(
                        ratio.load() == Load.FAN_OUT
                                ? "Fan-out, p99"
                                : ratio.load().operation(),
                        ratio.ours().toString(),
                        ratio.theirs().toString(),
                        Table.cell("%.2fx", new Samples(ours).median() / new Samples(theirs).median()),
                        ratio.target());
            }
        }
        return table;
    }
}
