package dev.millrace.bench.capacity;

import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Measurement;
import dev.millrace.bench.load.Outcome;
import dev.millrace.bench.load.Shard;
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

/** A thousand shards, or a thousand streams, under the usual limit of open files. */
record ManyShards(Schedule schedule, Figures figures) {
    private static final int MANY = 1_000;
    private static final int OPEN_FILE_LIMIT = 1_024;
    private static final Workload PUTS = Workload.usual(Load.PUT_RECORDS);
    private static final Workload READS = Workload.usual(Load.GET_RECORDS);
    private static final Figure FEW_SHARDS_RATE = Figure.rate("16 shards: PutRecords");
    private static final Figure MANY_SHARDS_RATE = Figure.rate("1,000 shards: PutRecords");

    void measureShards() throws IOException {
        for (int round = 0; round < schedule.rounds(); round++) {
            write(1, Server.USUAL_SHARDS, FEW_SHARDS_RATE, "16 shards");
            write(1, MANY, MANY_SHARDS_RATE, "1,000 shards");
            drainManyShards();
        }
        figures.add(
                new Figure("1,000 shards: share of the 16-shard write rate", "%.2f", "at least 0.5"),
                figures.median(MANY_SHARDS_RATE) / figures.median(FEW_SHARDS_RATE));
    }

    void measureStreams() throws IOException {
        for (int round = 0; round < schedule.rounds(); round++) {
            write(MANY, 1, Figure.rate("1,000 streams: PutRecords"), "1,000 streams");
        }
    }

    private void write(int streams, int shardsEach, Figure rate, String title) throws IOException {
        try (Sandbox sandbox = new Sandbox()) {
            Server server = start(sandbox);
            figures.add(
                    rate,
                    server.write(PUTS, server.createStreams(streams, shardsEach), schedule)
                            .recordsPerSecond());
            figures.add(
                    new Figure(title + ": open files after writing", "%,.0f", "within ulimit -n 1024"),
                    new Usage(server.program().pid()).openFiles());
        }
    }

    private void drainManyShards() throws IOException {
        try (Sandbox sandbox = new Sandbox()) {
            Server server = start(sandbox);
            List<Shard> shards = server.createStreams(1, MANY);
            Outcome written =
                    server.writeBacklog(READS, shards, schedule.backlog()).total();
            Usage usage = new Usage(server.program().pid());
            long readBefore = usage.bytesRead();
            long fromDiskBefore = usage.bytesReadFromDisk();

            Measurement read = server.drain(READS, shards, written);

            double returned = (double) read.total().bytes();
            figures.add(Figure.rate("1,000 shards: draining"), read.recordsPerSecond());
            figures.add(amplification("rchar"), (usage.bytesRead() - readBefore) / returned);
            figures.add(amplification("read_bytes"), (usage.bytesReadFromDisk() - fromDiskBefore) / returned);
        }
    }

    private static Figure amplification(String counter) {
        return new Figure("1,000 shards: bytes read (" + counter + ") per byte returned", "%.2f", "at most 2");
    }

    private static Server start(Sandbox sandbox) {
        return new Millrace(sandbox).withOpenFileLimit(OPEN_FILE_LIMIT).start();
    }
}
