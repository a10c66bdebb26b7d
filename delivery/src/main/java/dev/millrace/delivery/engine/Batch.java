package dev.millrace.delivery.engine;

import static java.util.Objects.requireNonNull;

import dev.millrace.store.DamagedDataException;
import dev.millrace.store.Logs;
import dev.millrace.store.ReadResult;
import dev.millrace.store.RecordSink;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.sharding.StreamShard;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;

/** The records of an intent, streamed from the log. Every attempt at a batch sees the same ones, in the same order. */
public final class Batch {
    private final Logs logs;
    private final DataStream stream;
    private final long number;
    private final Intent intent;
    private final boolean replay;
    private final BooleanSupplier stopping;
    private long recordsRead = -1;

    /** Its failures to write are UncheckedIOExceptions. */
    public interface Visitor {
        void visit(SourceRecord record);

        /** Some records cannot be read back. {@code place} has no key or data, and lies at or before the first of them. */
        void visitDamage(SourceRecord place, String reason);
    }

    Batch(Logs logs, DataStream stream, Checkpoint checkpoint, boolean replay, BooleanSupplier stopping) {
        this.logs = logs;
        this.stream = stream;
        this.number = checkpoint.batches();
        this.intent = requireNonNull(checkpoint.intent());
        this.replay = replay;
        this.stopping = stopping;
    }

    /** Counts from 1 for each delivery. */
    public long number() {
        return number;
    }

    public UUID id() {
        return intent.id();
    }

    /** When its oldest record arrived. */
    public Instant time() {
        return Instant.ofEpochMilli(intent.oldestMillis());
    }

    /** Whether an earlier attempt may have written any part of it. */
    public boolean isReplay() {
        return replay;
    }

    /** Whether the stream may have trimmed records that an earlier attempt saw. */
    public boolean mayHaveExpired() {
        return intent.expired();
    }

    /** Throws if the server is stopping. The next start replays the batch. */
    public void checkWanted() {
        if (stopping.getAsBoolean()) {
            throw new CancellationException("The server is stopping");
        }
    }

    public void forEach(Visitor visitor) throws IOException {
        recordsRead = 0;
        try {
            for (Intent.Range range : intent.ranges()) {
                stream.shards().find(range.shard()).ifPresent(shard -> read(shard, range, visitor));
            }
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        }
    }

    /** Returns how many of its records the stream had trimmed by the time they were read. */
    long recordsLost() {
        return intent.expired() && recordsRead >= 0 ? intent.records() - recordsRead : 0;
    }

    private void read(StreamShard shard, Intent.Range range, Visitor visitor) {
        RecordSink sink = (position, arrivalMillis, dataKey, key, data) -> {
            if (position >= range.to()) {
                return false;
            }
            checkWanted();
            recordsRead++;
            visitor.visit(new SourceRecord(shard, position, arrivalMillis, null, key, data));
            return true;
        };
        for (long position = range.from(); position < range.to(); ) {
            try {
                ReadResult result = logs.read(stream.log(), shard.index(), position, Long.MIN_VALUE, sink);
                position = result.stop() == ReadResult.Stop.MORE ? result.next() : range.to();
            } catch (DamagedDataException e) {
                if (e.resumePosition() <= range.to()) {
                    visitor.visitDamage(
                            new SourceRecord(
                                    shard,
                                    position,
                                    intent.oldestMillis(),
                                    null,
                                    ByteBuffer.allocate(0),
                                    ByteBuffer.allocate(0)),
                            String.valueOf(e.getMessage()));
                }
                position = e.resumePosition();
            }
        }
    }
}
