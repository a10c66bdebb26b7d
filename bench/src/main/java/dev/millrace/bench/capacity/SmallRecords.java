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
import java.io.IOException;
import java.util.List;

/** The usual loads with records of 100 bytes, where the cost of a record outweighs the cost of its data. */
record SmallRecords(Schedule schedule, Figures figures) {
    private static final int RECORD_BYTES = 100;

    void measure() throws IOException {
        for (int round = 0; round < schedule.rounds(); round++) {
            for (Load load : List.of(Load.PUT_RECORDS, Load.PUT_RECORD, Load.GET_RECORDS)) {
                figures.add(
                        Figure.rate("100-byte records: " + load.operation()),
                        measure(load).recordsPerSecond());
            }
        }
    }

    private Measurement measure(Load load) throws IOException {
        try (Sandbox sandbox = new Sandbox()) {
            Server server = new Millrace(sandbox).start();
            return server.measureWarm(Workload.usual(load).withRecordBytes(RECORD_BYTES), schedule);
        }
    }
}
