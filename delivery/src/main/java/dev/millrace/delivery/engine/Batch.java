package dev.millrace.delivery.engine;

import static java.util.Objects.requireNonNull;

import dev.millrace.streams.catalog.DataStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.UUID;

/** The records of an intent, streamed from the log. Every attempt at a batch sees the same ones, in the same order. */
public final class Batch {
    private final Engine engine;
    private final String job;
    private final DataStream stream;
    private final long number;
    private final Intent intent;
    private final boolean replay;

    private long recordsRead = -1;

    /** Its failures to write are UncheckedIOExceptions. */
    public interface Visitor {
        void visit(SourceRecord record);

        /** Some records cannot be read back. {@code place} has no key or data, and lies at or before the first of them. */
        void visitDamage(SourceRecord place, String reason);
    }

    Batch(Engine engine, String job, DataStream stream, Checkpoint checkpoint, boolean replay) {
        this.engine = engine;
        this.job = job;
        this.stream = stream;
        this.number = checkpoint.batches();
        this.intent = requireNonNull(checkpoint.intent());
        this.replay = replay;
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

    /** Throws if the server is stopping, or the delivery has moved. Whoever runs it next replays the batch. */
    public void checkWanted() {
        engine.checkWanted(job);
    }

    public void forEach(Visitor visitor) throws IOException {
        recordsRead = 0;
        ReadAhead pages = new ReadAhead(engine, stream, intent);
        try {
            for (ReadAhead.Page page;
                    (page = pages.next()) != null;
                    recordsRead += page.records().size()) {
                page.damage().forEach(damage -> visitor.visitDamage(damage.place(), damage.reason()));
                for (SourceRecord record : page.records()) {
                    checkWanted();
                    visitor.visit(record);
                }
            }
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        }
    }

    /** Returns how many of its records the stream had trimmed by the time they were read. */
    long recordsLost() {
        return intent.expired() && recordsRead >= 0 ? intent.records() - recordsRead : 0;
    }
}
