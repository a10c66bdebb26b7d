package dev.millrace.delivery.spool;

import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.base.Futures;
import dev.millrace.delivery.checkpoint.Buffering;
import dev.millrace.delivery.checkpoint.SpoolState;
import dev.millrace.delivery.source.SourceRecord;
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

/** One attempt of a {@link Processor} at one batch: it appends the output to the spool, where no reader sees it before the commit. */
public final class SpoolWriter {
    private static final int APPEND_BYTES = 2 << 20;

    private final EncryptingStore store;
    private final Logs logs;
    private final InstantSource clock;
    private final LogId log;
    private final long tag;
    private final SpoolState before;
    private final long delayMillis;
    private final BufferFiller buffers;
    private final long from;

    private List<Entry> entries = new ArrayList<>();
    private int entryBytes;
    private @Nullable MasterKey key;
    private @Nullable CompletableFuture<Receipt> appending;
    private long storedMillis = Long.MAX_VALUE;
    private long lastPosition;

    // These cache a refusal by hasRoomFor. It holds until a buffer opens or closes, or a later record comes.
    private long fullAtMillis = Long.MIN_VALUE;
    private int fullWithOpen;

    public SpoolWriter(
            EncryptingStore store, LogId log, long tag, SpoolState before, Buffering buffering, long delayMillis) {
        this.store = store;
        this.logs = store.logs();
        this.clock = store.clock();
        this.log = log;
        this.tag = tag;
        this.before = before;
        this.delayMillis = delayMillis;
        this.buffers = new BufferFiller(before, buffering);
        this.from = logs.end(log, 0);
    }

    /** Puts a record into the open buffer of that name. A full buffer is closed, and the next one opens. */
    public void add(String buffer, SourceRecord record) {
        long number = buffers.add(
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
        if (buffers.openCount() < limit || buffers.isOpen(buffer)) {
            return true;
        }
        long ready = readyMillis(record);
        if (ready <= fullAtMillis && buffers.openCount() == fullWithOpen) {
            return false;
        }
        buffers.closeDueBy(ready);
        if (buffers.countOpen(kind) < limit) {
            return true;
        }
        fullAtMillis = ready;
        fullWithOpen = buffers.openCount();
        return false;
    }

    /** The output of encrypted records is encrypted under the same master key. This applies to all that is not yet appended. */
    public void encryptWith(MasterKey ofInput) {
        key = ofInput;
    }

    /** Makes the output durable, and returns the state that the spool has once the checkpoint commits this attempt. */
    public SpoolState finish() {
        append();
        awaitAppend();
        if (storedMillis == Long.MAX_VALUE) {
            return before;
        }
        long end = logs.end(log, 0);
        // A deposed Kafka leader reports an old end, which would leave records out of the run.
        if (end <= lastPosition) {
            throw new StoreException("The store shows less of the spool than was written to it");
        }
        return buffers.commit(before, new SpoolState.Run(tag, from, end), storedMillis);
    }

    /** A record that is spooled late waits as if it had been on time, so a backlog or a jump of the clock adds no delay. */
    private long readyMillis(SourceRecord record) {
        return Math.min(clock.millis(), record.arrivalMillis() + delayMillis);
    }

    private void append() {
        awaitAppend();
        if (!entries.isEmpty()) {
            appending = store.append(log, key, entries);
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
