package dev.millrace.bench.capacity;

import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.load.Limit;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Measurement;
import dev.millrace.bench.load.Outcome;
import dev.millrace.bench.load.Shard;
import dev.millrace.bench.load.Workload;
import dev.millrace.bench.rig.Figures;
import dev.millrace.bench.rig.Figures.Figure;
import dev.millrace.bench.rig.Millrace;
import dev.millrace.bench.rig.Sandbox;
import dev.millrace.bench.rig.Server;
import dev.millrace.bench.rig.Usage;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.kinesis.KinesisClient;

/** Much data under a small heap: writes it, kills the server, restarts it and counts every record back. */
record LargeVolume(long bytes, Figures figures) {
    private static final int HEAP_MEBIBYTES = 256;
    private static final Duration WRITE_WITHIN = Duration.ofMinutes(10);
    private static final Workload READS = Workload.usual(Load.GET_RECORDS);

    void measure() throws IOException {
        try (Sandbox sandbox = new Sandbox()) {
            Millrace millrace = new Millrace(sandbox).withHeapMebibytes(HEAP_MEBIBYTES);
            Server server = millrace.start();
            List<Shard> shards = server.createStreams(1, Server.USUAL_SHARDS);
            Measurement written = server.writeBacklog(
                    READS, shards, Limit.NONE.withBytes(bytes).withDuration(WRITE_WITHIN));
            figures.add(
                    new Figure("256 MiB heap: GB written", "%.2f", "10"),
                    written.total().bytes() / 1e9);
            figures.add(Figure.rate("256 MiB heap: writing"), written.recordsPerSecond());
            figures.add(
                    Figure.count("256 MiB heap: peak resident MiB, writing"),
                    new Usage(server.program().pid()).peakResidentMebibytes());
            server.program().kill();

            Server restarted = millrace.start();
            Outcome probe = timeFirstCalls(restarted, shards.get(0));
            Measurement read = restarted.drain(READS, shards, written.total().plus(probe));
            figures.add(
                    new Figure("256 MiB heap: GB counted back after kill -9", "%.2f", "all"),
                    read.total().bytes() / 1e9);
            figures.add(Figure.rate("256 MiB heap: reading"), read.recordsPerSecond());
            figures.add(
                    Figure.count("256 MiB heap: peak resident MiB, reading"),
                    new Usage(restarted.program().pid()).peakResidentMebibytes());
        }
    }

    /** Returns what it wrote. */
    private Outcome timeFirstCalls(Server server, Shard shard) {
        byte[] data = new byte[Workload.USUAL_RECORD_BYTES];
        try (KinesisClient kinesis = server.endpoint().sdkClient(1)) {
            String iterator = server.generator().controlPlane().oldestIterator(shard);
            if (kinesis.getRecords(request -> request.shardIterator(iterator).limit(1))
                    .records()
                    .isEmpty()) {
                throw new BenchFailure("the first GetRecords after the restart returned no record");
            }
            double readSeconds = server.program().secondsSinceStart();
            kinesis.putRecord(request ->
                    request.streamName(shard.stream()).partitionKey("probe").data(SdkBytes.fromByteArray(data)));
            double writeSeconds = server.program().secondsSinceStart();
            figures.add(new Figure("Restart: seconds to the first record read", "%.2f", "under 3"), readSeconds);
            figures.add(
                    new Figure("Restart: seconds to the first PutRecord, sent next", "%.2f", "under 3"), writeSeconds);
            return Outcome.done(1, data.length);
        } catch (SdkException e) {
            throw new BenchFailure("the first calls after the restart failed", e);
        }
    }
}
