package dev.millrace.bench.compare;

import dev.millrace.bench.load.Limit;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Outcome;
import dev.millrace.bench.load.Shard;
import dev.millrace.bench.load.Workload;
import dev.millrace.bench.rig.Millrace;
import dev.millrace.bench.rig.Sandbox;
import dev.millrace.bench.rig.Schedule;
import dev.millrace.bench.rig.Server;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Millrace under the replaying generator. */
record MillraceContender(Schedule schedule) implements Contender {
    private static final Limit WARM_UP_BACKLOG = Limit.NONE.withBytes(200_000_000);

    @Override
    public Map<Series, Double> measure(Load load, Sandbox sandbox) {
        Server server = new Millrace(sandbox).start();
        Workload workload = Workload.usual(load);
        if (load == Load.FAN_OUT) {
            double one = server.fanOut(1, schedule).latencyMillis(99);
            double twenty = server.fanOut(20, schedule).latencyMillis(99);
            return Map.of(Series.MILLRACE, one, Series.MILLRACE_20_CONSUMERS, twenty);
        }
        List<Shard> shards = server.createStreams(1, Server.USUAL_SHARDS);
        if (load != Load.GET_RECORDS) {
            return Map.of(
                    Series.MILLRACE, server.write(workload, shards, schedule).recordsPerSecond());
        }
        compileReadPath(server, workload);
        Outcome written =
                server.writeBacklog(workload, shards, schedule.backlog()).total();
        double firstPass = server.drain(workload, shards, written).recordsPerSecond();
        double warm = server.reread(workload, shards, schedule).recordsPerSecond();
        double cbor = server.reread(workload.inCbor(), shards, schedule).recordsPerSecond();
        return Map.of(Series.MILLRACE_FIRST_PASS, firstPass, Series.MILLRACE, warm, Series.MILLRACE_CBOR, cbor);
    }

    /** Reads another stream, so that in the first pass only the data is cold, and not the code. */
    private void compileReadPath(Server server, Workload reads) {
        List<Shard> other = server.createStreams(1, Server.USUAL_SHARDS);
        server.writeBacklog(reads, other, WARM_UP_BACKLOG);
        server.generator().run(reads, other, Duration.ZERO, Limit.NONE.withDuration(schedule.warmUp()));
    }
}
