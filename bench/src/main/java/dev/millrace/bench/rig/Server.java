package dev.millrace.bench.rig;

import dev.millrace.bench.Generator;
import dev.millrace.bench.endpoint.Endpoint;
import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.load.FanOut;
import dev.millrace.bench.load.Limit;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Measurement;
import dev.millrace.bench.load.Outcome;
import dev.millrace.bench.load.Shard;
import dev.millrace.bench.load.Workload;
import java.time.Duration;
import java.util.List;

/** A Kinesis server that runs in a sandbox, and the generator aimed at it. */
public record Server(Program program, Endpoint endpoint, Generator generator) {
    public static final int USUAL_SHARDS = 16;

    /** Starts a server, and waits until it names its port. */
    public static Server start(Sandbox sandbox, String name, ProcessBuilder command) {
        Program program = sandbox.start(name, command);
        Endpoint endpoint = Endpoint.loopback(program.awaitPort());
        Generator generator = new Generator(endpoint);
        sandbox.closeWith(generator::close);
        return new Server(program, endpoint, generator);
    }

    public List<Shard> createStreams(int count, int shardsEach) {
        return generator.controlPlane().createStreams(count, shardsEach);
    }

    /** Measures any load, warm, on a new stream of the usual shards. */
    public Measurement measureWarm(Workload workload, Schedule schedule) {
        return measureWarm(workload, createStreams(1, USUAL_SHARDS), schedule);
    }

    public Measurement measureWarm(Workload workload, List<Shard> shards, Schedule schedule) {
        if (workload.load() != Load.GET_RECORDS) {
            return write(workload, shards, schedule);
        }
        Outcome written = writeBacklog(workload, shards, schedule.backlog()).total();
        // The warm-up alone might not reach every record.
        drain(Workload.usual(Load.GET_RECORDS), shards, written);
        return reread(workload, shards, schedule);
    }

    /** Measures puts, after a warm-up. */
    public Measurement write(Workload puts, List<Shard> shards, Schedule schedule) {
        return unrefused(generator.run(puts, shards, schedule.warmUp(), schedule.writing()));
    }

    public Measurement writeBacklog(Workload reads, List<Shard> shards, Limit limit) {
        return unrefused(generator.writeBacklog(reads, shards, limit));
    }

    /** Reads each record once, and checks that those are as many, and as large, as were written. */
    public Measurement drain(Workload reads, List<Shard> shards, Outcome written) {
        Measurement read = unrefused(generator.run(reads, shards, Duration.ZERO, Limit.NONE));
        if (!read.total().equals(written)) {
            throw new BenchFailure("wrote %d records of %d bytes in all, but read back %d of %d"
                    .formatted(
                            written.records(),
                            written.bytes(),
                            read.total().records(),
                            read.total().bytes()));
        }
        return read;
    }

    /** Measures reads that go over the same records again and again, after a warm-up. */
    public Measurement reread(Workload reads, List<Shard> shards, Schedule schedule) {
        return unrefused(generator.run(reads, shards, schedule.warmUp(), schedule.reading()));
    }

    /** Times records on their way to the consumers of a new stream, after a warm-up. */
    public Measurement fanOut(int consumers, Schedule schedule) {
        return unrefused(generator.fanOut(
                Workload.usual(Load.FAN_OUT),
                createStreams(1, USUAL_SHARDS),
                new FanOut(FanOut.USUAL_RATE, consumers),
                schedule.steadyWarmUp(),
                schedule.length()));
    }

    public Measurement unrefused(Measurement measurement) {
        if (measurement.total().anyRefused()) {
            throw new BenchFailure(
                    "a server without limits refused calls, so its rate means little: " + measurement.total());
        }
        return measurement;
    }
}
