package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.Source;
import dev.millrace.delivery.source.SourceRecord;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.metrics.Volume;
import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.activity.BatchStats;
import dev.millrace.delivery.activity.DeliveryActivity;
import dev.millrace.delivery.scheduling.JobName;
import dev.millrace.store.Logs;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The records of an intent, streamed from the log. Every attempt at a batch sees the same ones, in the same order. */
public final class Batch implements Closeable {
    private final Engine engine;
    private final Cursor cursor;
    private final Source feed;
    private final long number;
    private final Intent intent;
    private final boolean replay;
    private final Attempts attempts;
    private final DeliveryActivity activity;
    private final BatchStats ledger;
    private final List<Part> parts = new ArrayList<>();
    private @Nullable SpoolReader staged;
    private @Nullable SpoolWriter output;
    private @Nullable Expiry expiry;

    /** Its failures to write are UncheckedIOExceptions. */
    public interface Visitor {
        void visit(SourceRecord record);

        /** Some records cannot be read back. {@code place} has no key or data, and lies at or before the first of them. */
        void visitDamage(SourceRecord place, String reason);
    }

    private interface Reader {
        void read(Visitor visitor) throws IOException;
    }

    /** One buffer's worth of a batch: a range of one shard, or a staged buffer. */
    public final class Part {
        private final String partId;
        private final @Nullable String buffer;
        private final long oldestMillis;
        private final Reader reader;

        private Part(String partId, @Nullable String buffer, long oldestMillis, Reader reader) {
            this.partId = partId;
            this.buffer = buffer;
            this.oldestMillis = oldestMillis;
            this.reader = reader;
        }

        /** Is the same at each attempt, and no other part's. */
        public String id() {
            return attempts.idOf(partId);
        }

        /** As text, it sorts after those of the parts before it. */
        public String rank() {
            return partId;
        }

        /** Returns the name that the stage gave it, or null if its records are the feed's own. */
        public @Nullable String buffer() {
            return buffer;
        }

        /** When its oldest record arrived. */
        public Instant time() {
            return Instant.ofEpochMilli(oldestMillis);
        }

        public void forEach(Visitor visitor) throws IOException {
            try {
                reader.read(visitor);
            } catch (UncheckedIOException e) {
                throw requireNonNull(e.getCause());
            }
        }

        /** Notes that it is delivered, so that the next attempt leaves it out unless the server has restarted. */
        public void finish() {
            attempts.finished().add(partId);
        }
    }

    private Batch(
            Engine engine, Cursor cursor, Source feed, long number, Intent intent, boolean replay, Attempts attempts) {
        this.engine = engine;
        this.cursor = cursor;
        this.feed = feed;
        this.number = number;
        this.intent = intent;
        this.replay = replay;
        this.attempts = attempts;
        this.activity = cursor.activity();
        this.ledger = attempts.ledger();
        for (Intent.Range range : intent.ranges()) {
            parts.add(new Part(
                    range.partId(), null, range.oldestMillis(), visitor -> readSource(List.of(range), visitor)));
        }
        expect(intent);
    }

    /** Before an encrypted record is visited, {@code output} is told its key. */
    static Batch ofInput(
            Engine engine, Cursor cursor, Source feed, Intent input, SpoolWriter output, Attempts attempts) {
        Batch batch = new Batch(engine, cursor, feed, 0, input, false, attempts);
        batch.output = output;
        return batch;
    }

    /** If the intent is of staged buffers, the feed must be the stage's log. */
    static Batch of(Engine engine, Cursor cursor, Expiry expiry, Source feed, boolean replay) {
        Attempts attempts = cursor.attempts();
        Checkpoint checkpoint = cursor.current();
        Intent intent = requireNonNull(checkpoint.intent());
        Batch batch = new Batch(engine, cursor, feed, checkpoint.batches(), intent, replay, attempts);
        batch.expiry = expiry;
        if (intent.buffers() != null) {
            List<SpoolState.Buffer> buffers = checkpoint.staged().among(intent.buffers()).stream()
                    .filter(buffer -> !attempts.finished().contains(buffer.partId()))
                    .toList();
            SpoolReader reader =
                    new SpoolReader(batch::read, checkpoint.staged().runs(), buffers, engine.scratch());
            batch.staged = reader;
            buffers.forEach(buffer -> batch.ledger.expectStaged(
                    attempts.idOf(buffer.partId()), new Amount(buffer.records(), buffer.bytes())));
            buffers.forEach(buffer -> batch.parts.add(batch
            .new Part(buffer.partId(), buffer.name(), buffer.oldestMillis(), visitor -> reader.read(buffer, visitor))));
        }
        return batch;
    }

    /** Counts from 1 for each delivery. A restore makes numbers repeat, so a number does not identify a batch. */
    public long number() {
        return number;
    }

    /** Is the same at each attempt, and no other batch's. */
    public UUID id() {
        return intent.id();
    }

    /** Whether it was begun under version 2 of the checkpoint, when destinations marked a batch by its {@link #number}. */
    public boolean isKnownByNumber() {
        return !intent.knownById();
    }

    /** When its oldest record arrived. */
    public Instant time() {
        return Instant.ofEpochMilli(intent.oldestMillis());
    }

    /** Returns what {@link Sink#terms} fixed for it, which must be something. */
    public String terms() {
        return requireNonNull(intent.terms());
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
        cursor.checkWanted();
    }

    /**
     * As {@link #checkWanted}, and also throws if another node has finished the batch. A sink that reads a destination's mark,
     * calls this, and then commits on condition that the mark is unchanged, never commits a batch after its successor.
     */
    public void requireCurrent() {
        cursor.requireIntent(intent.id());
    }

    /** Is false once a deletion has waited long enough. A failure then sends records to the error output, if there is one. */
    public boolean mayRetry() {
        return cursor.mayRetry();
    }

    JobName job() {
        return cursor.job();
    }

    /** It lasts over all attempts on this node, and is counted when the batch is finished. */
    public BatchStats ledger() {
        return ledger;
    }

    public DeliveryActivity activity() {
        return activity;
    }

    /** Returns the parts that are not known to be delivered. */
    public List<Part> parts() {
        return parts.stream()
                .filter(part -> !attempts.finished().contains(part.partId))
                .toList();
    }

    /** Visits all of a batch that is not staged, as one. */
    public void forEach(Visitor visitor) throws IOException {
        try {
            readSource(intent.ranges(), visitor);
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        }
        // This comes before the sink commits, since a replay that finds the batch delivered cannot tell what it lacked.
        if (intent.expired() && ledger.recordsMissing() > 0) {
            expect(requireNonNull(expiry).dropTrimmed(ledger.recordsMissing()));
        }
    }

    /** Notes the records that {@link #forEach} gave the sink, with aggregates unpacked. */
    public void noteOffered(Amount amount) {
        ledger.offered(idsOf(intent.ranges()), amount);
    }

    /** Returns how many of its records a Kafka topic had deleted by the time they were read. */
    long recordsLost() {
        return feed.log().isEmpty() ? ledger.recordsMissing() : 0;
    }

    @Override
    public void close() throws IOException {
        if (staged != null) {
            staged.close();
        }
    }

    private void expect(Intent measured) {
        for (Intent.Range range : measured.ranges()) {
            ledger.expectOfSource(attempts.idOf(range.partId()), new Amount(range.records(), range.bytes()));
        }
    }

    private void readSource(List<Intent.Range> ranges, Visitor visitor) throws IOException {
        ledger.read(idsOf(ranges), read(ranges, visitor));
    }

    private List<String> idsOf(List<Intent.Range> ranges) {
        return ranges.stream().map(range -> attempts.idOf(range.partId())).toList();
    }

    private Volume read(List<Intent.Range> ranges, Visitor visitor) throws IOException {
        Volume.Counter counter = activity.newCounter();
        try (ReadAhead pages = new ReadAhead(engine.readThreads(), feed, ranges, intent.oldestMillis())) {
            for (ReadAhead.Page page; (page = pages.next()) != null; ) {
                if (output != null && page.dataKey().get() != Logs.NO_DATA_KEY) {
                    output.encryptWith(engine.store()
                            .masterOf(feed.log().orElseThrow(), page.dataKey().get()));
                }
                for (ReadAhead.Damage damage : page.damage()) {
                    counter.add(0);
                    visitor.visitDamage(damage.place(), damage.reason());
                }
                for (SourceRecord record : page.records()) {
                    checkWanted();
                    counter.add(record.data().remaining());
                    visitor.visit(record);
                }
            }
        }
        feed.requireSameId();
        return counter.total();
    }
}
