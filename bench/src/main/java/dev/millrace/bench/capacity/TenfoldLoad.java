package dev.millrace.bench.capacity;

import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Measurement;
import dev.millrace.bench.load.Workload;
import dev.millrace.bench.rig.Figures;
import dev.millrace.bench.rig.Figures.Figure;
import dev.millrace.bench.rig.Millrace;
import dev.millrace.bench.rig.Sandbox;
import dev.millrace.bench.rig.Schedule;
import dev.millrace.bench.rig.Server;
import dev.millrace.bench.rig.Usage;
import java.io.IOException;
import java.util.List;

/** Each load with ten times the usual shards and connections, and writes to ten times the shards and streams of {@link ManyShards}. */
record TenfoldLoad(Schedule schedule, Figures figures) {
    private static final int VERY_MANY = 10_000;

    void measure() throws IOException {
        for (int round = 0; round < schedule.rounds(); round++) {
            for (Load load : List.of(Load.PUT_RECORDS, Load.PUT_RECORD, Load.GET_RECORDS)) {
                Workload workload = Workload.usual(load).withConnections(10 * load.usualConnections());
                measure(
                        workload,
                        1,
                        10 * Server.USUAL_SHARDS,
                        "160 shards, " + workload.connections() + " connections");
            }
            Workload puts = Workload.usual(Load.PUT_RECORDS).withConnections(10 * Load.PUT_RECORDS.usualConnections());
            measure(puts, 1, VERY_MANY, "10,000 shards, 80 connections");
            measure(puts, VERY_MANY, 1, "10,000 streams, 80 connections");
        }
    }

    private void measure(Workload workload, int streams, int shardsEach, String shape) throws IOException {
        String title = workload.load().operation() + ", " + shape;
        try (Sandbox sandbox = new Sandbox()) {
            Server server = new Millrace(sandbox)
                    .withHeapMebibytes(512)
                    .withOpenFileLimit(1_024)
                    .start();
            Measurement measured = server.measureWarm(workload, server.createStreams(streams, shardsEach), schedule);
            figures.add(Figure.rate(title), measured.recordsPerSecond());
            figures.add(Figure.count(title + ": p99 of a call, ms"), measured.latencyMillis(99));
            figures.add(
                    Figure.count(title + ": peak resident MiB"),
                    new Usage(server.program().pid()).peakResidentMebibytes());
        }
    }
}
