package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.SourceRecord;

import static java.util.Objects.requireNonNull;

import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.base.Futures;
import dev.millrace.store.Entry;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.Receipt;
import dev.millrace.store.StoreException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** One attempt of a {@link Processor} at one batch: it writes the output to the stage's log, where nobody sees it yet. */
public final class SpoolWriter {
    private static final int APPEND_BYTES = 2 << 20;

    private final EncryptingStore vault;
    private final Logs logs;
    private final InstantSource clock;
    private final LogId log;
    private final long tag;
    private final SpoolState before;
    private final long delayMillis;
    private final SpoolBuffers tally;
    private final long from;

    private List<Entry> entries = new ArrayList<>();
    private int entryBytes;
    private @Nullable MasterKey key;
    private @Nullable CompletableFuture<Receipt> appending;
    private long storedMillis = Long.MAX_VALUE;
    private long lastPosition;

    // Once there is no room, there is none until a buffer opens or closes, or a later record comes.
    private long fullAtMillis = Long.MIN_VALUE;
    private int fullWithOpen;

    SpoolWriter(EncryptingStore store, LogId log, long tag, SpoolState before, Route route) {
        this.vault = store;
        this.logs = store.logs();
        this.clock = store.clock();
        this.log = log;
        this.tag = tag;
        this.before = before;
        this.delayMillis = requireNonNull(route.stage()).delayMillis();
        this.tally = new SpoolBuffers(before, route.buffering());
        this.from = logs.end(log, 0);
    }

    /** Puts a record into the open buffer of that name. A full buffer is closed, and the next one opens. */
    public void add(String buffer, SourceRecord record) {
        long number = tally.add(
                buffer,
                record.arrivalMillis(),
                readyMillis(record),
                record.data().remaining());
        Entry entry = SpoolRecord.encode(tag, number, record);
        entries.add(entry);
        entryBytes += entry.size();
        if (entryBytes >= APPEND_BYTES) {
            append();
        }
    }

    /** Whether the record's buffer is open, or fewer than {@code limit} of its kind are. */
    public boolean hasRoomFor(String buffer, SourceRecord record, Predicate<String> kind, int limit) {
        if (tally.openCount() < limit || tally.isOpen(buffer)) {
            return true;
        }
        long ready = readyMillis(record);
        if (ready <= fullAtMillis && tally.openCount() == fullWithOpen) {
            return false;
        }
        tally.closeDueBy(ready);
        if (tally.countOpen(kind) < limit) {
            return true;
        }
        fullAtMillis = ready;
        fullWithOpen = tally.openCount();
        return false;
    }

    /** What comes of an encrypted record is kept as that was. This holds for all that is not yet appended. */
    void encryptWith(MasterKey ofInput) {
        key = ofInput;
    }

    /** Returns what is staged once this attempt is committed. All of it is durable. */
    SpoolState finish() {
        append();
        awaitAppend();
        if (storedMillis == Long.MAX_VALUE) {
            return before;
        }
        long end = logs.end(log, 0);
        // A deposed Kafka leader reports an old end, which would leave records out of the run.
        if (end <= lastPosition) {
            throw new StoreException("The store shows less of a stage's log than was written to it");
        }
        return tally.commit(before, new SpoolState.Run(tag, from, end), storedMillis);
    }

    /** A record that is staged late waits as if it had been on time, so a backlog or a jump of the clock adds no delay. */
    private long readyMillis(SourceRecord record) {
        return Math.min(clock.millis(), record.arrivalMillis() + delayMillis);
    }

    private void append() {
        awaitAppend();
        if (!entries.isEmpty()) {
            appending = vault.append(log, key, entries);
            entries = new ArrayList<>();
            entryBytes = 0;
        }
    }

    private void awaitAppend() {
        if (appending != null) {
            Receipt receipt = Futures.await(appending);
            if (LongStream.of(receipt.positions()).anyMatch(position -> position < 0)) {
                throw new StoreException("Some processed records could not be stored");
            }
            lastPosition = LongStream.of(receipt.positions()).reduce(lastPosition, Math::max);
            storedMillis = Math.min(storedMillis, receipt.arrivalMillis());
            appending = null;
        }
    }
}
