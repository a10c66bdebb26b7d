package dev.millrace.bench.capacity;

import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Shard;
import dev.millrace.bench.load.Workload;
import dev.millrace.bench.rig.Figures;
import dev.millrace.bench.rig.Figures.Figure;
import dev.millrace.bench.rig.Millrace;
import dev.millrace.bench.rig.Sandbox;
import dev.millrace.bench.rig.Schedule;
import dev.millrace.bench.rig.Server;
import java.io.IOException;
import java.util.List;

/** Writes whose signatures and policies are checked and whose records are encrypted, beside plain ones. */
record SecuredWrites(Schedule schedule, Figures figures) {
    void measure() throws IOException {
        for (Load load : List.of(Load.PUT_RECORDS, Load.PUT_RECORD)) {
            Figure plain = Figure.rate("Plain " + load.operation());
            Figure secured = Figure.rate("Signed and encrypted " + load.operation());
            for (int round = 0; round < schedule.rounds(); round++) {
                figures.add(plain, plainRate(load));
                figures.add(secured, securedRate(load));
            }
            figures.addShare(secured.title().replace("records/s", "share of plain"), secured, plain, "0.5");
        }
    }

    private double plainRate(Load load) throws IOException {
        try (Sandbox sandbox = new Sandbox()) {
            return new Millrace(sandbox)
                    .start()
                    .measureWarm(Workload.usual(load), schedule)
                    .recordsPerSecond();
        }
    }

    private double securedRate(Load load) throws IOException {
        try (Sandbox sandbox = new Sandbox()) {
            Server server = new Millrace(sandbox).withCredentials().start();
            List<Shard> shards = server.createStreams(1, Server.USUAL_SHARDS);
            server.generator().controlPlane().encrypt(shards.get(0).stream(), "alias/aws/kinesis");
            return server.write(Workload.usual(load), shards, schedule).recordsPerSecond();
        }
    }
}
