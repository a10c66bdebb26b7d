package dev.millrace.bench;

import dev.millrace.bench.endpoint.ControlPlane;
import dev.millrace.bench.endpoint.Endpoint;
import dev.millrace.bench.load.Client;
import dev.millrace.bench.load.ClosedLoop;
import dev.millrace.bench.load.Cursors;
import dev.millrace.bench.load.FanOut;
import dev.millrace.bench.load.Limit;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Measurement;
import dev.millrace.bench.load.Put;
import dev.millrace.bench.load.Shard;
import dev.millrace.bench.load.Workload;
import dev.millrace.bench.replay.FanOutRun;
import dev.millrace.bench.replay.ReplayDriver;
import dev.millrace.bench.sdk.SdkDriver;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Runs workloads against the streams of one endpoint. */
public final class Generator implements AutoCloseable {
    private final Endpoint endpoint;
    private final ControlPlane controlPlane;

    public Generator(Endpoint endpoint) {
        this.endpoint = endpoint;
        this.controlPlane = new ControlPlane(endpoint);
    }

    public ControlPlane controlPlane() {
        return controlPlane;
    }

    /** Runs an unmeasured warm-up, which the limit's bytes also bound, and then a measured run up to the limit. */
    public Measurement run(Workload workload, List<Shard> shards, Duration warmUp, Limit limit) {
        try (Client client = client(workload, shards)) {
            List<Client.Connection> connections = connect(client, workload);
            if (!warmUp.isZero()) {
                drive(workload.load(), connections, shards, limit.withDuration(warmUp));
            }
            return drive(workload.load(), connections, shards, limit);
        }
    }

    /** Registers consumers on the one stream that the shards belong to, and times records on their way to them. */
    public Measurement fanOut(
            Workload workload, List<Shard> shards, FanOut fanOut, Duration warmUp, Duration duration) {
        String stream = shards.get(0).stream();
        List<String> consumerArns = Stream.generate(() -> controlPlane.registerConsumer(stream))
                .limit(fanOut.consumers())
                .toList();
        try (FanOutRun run = new FanOutRun(endpoint, workload, shards, consumerArns)) {
            run.putSteadily(fanOut.recordsPerSecond(), warmUp);
            return run.putSteadily(fanOut.recordsPerSecond(), duration);
        }
    }

    /** Repeats the given puts up to the limit. */
    public Measurement replay(Workload workload, List<Put> puts, Limit limit) {
        try (Client client = new ReplayDriver(endpoint, workload, puts)) {
            return drive(workload.load(), connect(client, workload), List.of(), limit);
        }
    }

    /** Writes records for the given workload to read. */
    public Measurement writeBacklog(Workload reads, List<Shard> shards, Limit limit) {
        return run(reads.backlogWriter(), shards, Duration.ZERO, limit);
    }

    @Override
    public void close() {
        controlPlane.close();
    }

    static List<String> streamsOf(List<Shard> shards) {
        return shards.stream().map(Shard::stream).distinct().toList();
    }

    private static List<Client.Connection> connect(Client client, Workload workload) {
        return Stream.generate(client::connect).limit(workload.connections()).toList();
    }

    private Client client(Workload workload, List<Shard> shards) {
        List<Put> puts = Put.plan(workload, streamsOf(shards), shards.size());
        return switch (workload.driver()) {
            case REPLAY -> new ReplayDriver(endpoint, workload, puts);
            case SDK -> new SdkDriver(endpoint, workload, puts);
        };
    }

    private Measurement drive(Load load, List<Client.Connection> connections, List<Shard> shards, Limit limit) {
        Function<Client.Connection, ClosedLoop.Caller> caller;
        if (load == Load.GET_RECORDS) {
            Cursors cursors = new Cursors(shards, controlPlane::oldestIterator, limit);
            caller = connection -> () -> cursors.readNext(connection);
        } else {
            caller = connection -> () -> Optional.of(connection.put());
        }
        return ClosedLoop.run(connections.stream().map(caller).toList(), limit, System::nanoTime);
    }
}
