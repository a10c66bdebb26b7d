package dev.millrace.store.segments;

import static dev.millrace.store.StoredRecord.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.base.disk.SimulatedDisk;
import dev.millrace.store.DamagedDataException;
import dev.millrace.store.Entry;
import dev.millrace.store.LogId;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.StoreException;
import dev.millrace.store.StoredRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/**
 * A client that carries on through whatever faults are planned on the disk. After each one it restarts the logs if they
 * crashed, and checks every shard against its {@link ShardHistory}.
 */
final class CrashRun {
    static final int SHARDS = 3;

    private final Rig rig;
    private final Map<LogId, List<ShardHistory>> histories = new LinkedHashMap<>();
    private final Set<LogId> maybeDeleted = new HashSet<>();
    private int recordsSent;

    CrashRun(Rig rig) {
        this.rig = rig;
    }

    SimulatedDisk disk() {
        return rig.disk;
    }

    void create(LogId log) {
        insist(() -> rig.logs().create(log, SHARDS));
        histories.put(log, Stream.generate(ShardHistory::new).limit(SHARDS).toList());
    }

    /** Makes one append, with a record of about this size for each listed shard. */
    void append(LogId log, int recordBytes, int... shards) {
        List<Entry> entries = new ArrayList<>();
        for (int shard : shards) {
            String data = recordsSent++ + ".".repeat(recordBytes);
            history(log, shard).sending(data);
            entries.add(entry(shard, data));
        }
        attempt(() -> {
            List<StoredRecord> answers = rig.append(log, entries);
            for (int i = 0; i < shards.length; i++) {
                history(log, shards[i]).answered(answers.get(i));
            }
        });
    }

    void seal(LogId log, int shard) {
        history(log, shard).sealing();
        attempt(() -> {
            rig.logs().seal(log, Set.of(shard));
            history(log, shard).sealed();
        });
    }

    void trim(LogId log, Duration retention) {
        long beforeMillis = rig.clock.millis() - retention.toMillis();
        histories.get(log).forEach(history -> history.trimming(beforeMillis));
        attempt(() -> rig.logs().trim(log, beforeMillis));
    }

    void delete(LogId log) {
        maybeDeleted.add(log);
        insist(() -> rig.logs().delete(log));
        histories.remove(log);
    }

    void pass(Duration time) {
        rig.clock.advance(time);
    }

    void restart() {
        rig.stop();
    }

    void kill() {
        rig.kill();
    }

    void audit() {
        while (!survives(() -> histories.keySet().forEach(this::audit))) {
            // Recovery itself was struck, so it starts again.
        }
    }

    /** Checks that all is durable, that every log takes writes, and that the data files alone tell the same story. */
    void finish() throws IOException {
        rig.losePower();
        audit();
        rig.disk.cancelFaults();
        for (LogId log : histories.keySet()) {
            append(log, 10, 0, 1, 2);
        }
        rig.losePower();
        for (LogId log : histories.keySet()) {
            for (Path index : rig.files(log, ".index")) {
                rig.disk.delete(index);
            }
        }
        audit();
        assertThat(rig.disk.list(Rig.ROOT))
                .containsExactlyInAnyOrderElementsOf(
                        histories.keySet().stream().map(LogId::toString).toList());
    }

    private void audit(LogId log) {
        try {
            for (int shard = 0; shard < SHARDS; shard++) {
                history(log, shard)
                        .check(rig.readFrom(log, shard, 0), rig.logs().end(log, shard));
            }
        } catch (NoSuchLogException e) {
            assertThat(maybeDeleted).as("the logs that may be absent").contains(log);
        }
    }

    private void insist(Runnable step) {
        while (!survives(step)) {
            audit();
        }
    }

    private void attempt(Runnable step) {
        if (!survives(step)) {
            audit();
        }
    }

    /** Returns whether the step succeeded. It may fail only if a fault struck it, and never by reporting damage. */
    private boolean survives(Runnable step) {
        int faultsBefore = rig.disk.faultsStruck();
        try {
            step.run();
            return true;
        } catch (StoreException | CompletionException | UncheckedIOException e) {
            boolean struck = rig.disk.faultsStruck() > faultsBefore;
            boolean ours = e instanceof CompletionException && !(e.getCause() instanceof StoreException);
            if (!struck || ours || e instanceof DamagedDataException) {
                throw e;
            }
            return false;
        } finally {
            if (rig.disk.isDown()) {
                rig.stop();
            }
        }
    }

    private ShardHistory history(LogId log, int shard) {
        return histories.get(log).get(shard);
    }
}
