package dev.millrace.bench.compare;

import dev.millrace.bench.load.Driver;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Workload;
import dev.millrace.bench.rig.Sandbox;
import dev.millrace.bench.rig.Schedule;
import dev.millrace.bench.rig.Server;
import java.util.Map;
import java.util.function.Function;

/** Any Kinesis server under either driver, measured warm. */
record KinesisContender(Series series, Function<Sandbox, Server> starter, Driver driver, Schedule schedule)
        implements Contender {
    @Override
    public Map<Series, Double> measure(Load load, Sandbox sandbox) {
        if (load == Load.FAN_OUT) {
            return Map.of();
        }
        Workload workload = driver == Driver.SDK ? Workload.usual(load).throughSdk() : Workload.usual(load);
        return Map.of(
                series, starter.apply(sandbox).measureWarm(workload, schedule).recordsPerSecond());
    }
}
