package dev.millrace.delivery.consumer;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.source.SourceShard;
import dev.millrace.store.DamagedDataException;
import dev.millrace.store.ReadResult;
import dev.millrace.store.RecordSink;
import java.nio.ByteBuffer;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** Reads ahead the records that belong to one worker, and cuts them into batches. It lasts for one run of the worker. */
final class BatchReader<R> implements RecordSink {
    // A read verifies a whole chunk of the log, so one read serves several small batches.
    private static final int MIN_READ_BYTES = 256 << 10;
    private static final int MAX_READ_BYTES = 8 << 20;
    private static final int RECORD_OVERHEAD_BYTES = 64;

    private final ConsumerSource.Snapshot source;
    private final ConsumerPolicy policy;
    private final BatchHandler<R> handler;
    private final SharedShard shared;
    private final int worker;
    private final CRC32 checksum = new CRC32();
    private final Deque<Entry<R>> entries = new ArrayDeque<>();
    private final Amount.Counter filtered = new Amount.Counter();
    private Amount filteredTaken = Amount.NONE;
    private Offset next;
    private End end = End.NOT_REACHED;
    private long bytes;

    // These belong to the read that is under way.
    private long readBytes;
    private long allowance;
    private long chargedBytes;
    private long chargedRecords;
    private boolean throttled;
    private @Nullable Offset cut;

    /** A record's position, and the index of a user record within it. */
    record Offset(long position, int subSequence) {}

    /** A buffered record. {@code filteredBefore} is the total that the filter had dropped when it was read. */
    record Entry<R>(
            R record,
            Offset offset,
            long arrivalMillis,
            int dataBytes,
            long size,
            boolean damaged,
            Amount filteredBefore) {}

    /** Why no more records have been read. */
    enum End {
        NOT_REACHED,
        READ_LIMIT,
        TIP,
        /** The shard takes no more records, but is not yet described as closed. */
        SEALED,
        CLOSED
    }

    /** What a shard's workers share. Each reads every record, but only the first is charged for it, or reports its damage. */
    static final class SharedShard {
        final SourceShard shard;
        // Guarded by this.
        private final Map<Long, Integer> reporterByDamageEnd = new HashMap<>();
        private long chargedTo;

        SharedShard(SourceShard shard, long position) {
            this.shard = shard;
            this.chargedTo = position;
        }
    }

    BatchReader(
            ConsumerSource.Snapshot source,
            ConsumerPolicy policy,
            BatchHandler<R> handler,
            SharedShard shared,
            int worker,
            Offset from) {
        this.source = source;
        this.policy = policy;
        this.handler = handler;
        this.shared = shared;
        this.worker = worker;
        this.next = from;
    }

    /** Returns the offset of the first record that has not been {@link #remove removed}. */
    Offset offset() {
        return entries.isEmpty() ? next : entries.element().offset();
    }

    /** Returns what the filter has dropped before {@link #offset}, less what earlier calls have returned. */
    Amount takeFiltered() {
        Amount before = filteredTaken;
        filteredTaken = entries.isEmpty() ? filtered.total() : entries.element().filteredBefore();
        return filteredTaken.minus(before);
    }

    End end() {
        return end;
    }

    int count() {
        return entries.size();
    }

    long bytes() {
        return bytes;
    }

    boolean hasFullBatch() {
        return policy.isFull(count(), bytes);
    }

    /** Reads once more, unless a batch is full. It may find nothing for this worker although the shard has more. */
    void fill(boolean flushing, ConsumerMonitor monitor, InstantSource clock) {
        if (hasFullBatch()) {
            return;
        }
        synchronized (shared) {
            try {
                read(flushing);
            } catch (DamagedDataException e) {
                if (shared.reporterByDamageEnd.computeIfAbsent(e.resumePosition(), position -> worker) == worker) {
                    monitor.damaged(shared.shard.name(), e.getMessage());
                    ByteBuffer empty = ByteBuffer.allocate(0);
                    add(new SourceRecord(shared.shard, next.position(), clock.millis(), null, empty, empty), true);
                }
                next = new Offset(e.resumePosition(), 0);
                end = End.NOT_REACHED;
            }
        }
    }

    /** Returns the next batch. A record that is damaged, or too large for any batch, comes alone. */
    List<Entry<R>> peek(int maxRecords) {
        List<Entry<R>> batch = new ArrayList<>(Math.min(maxRecords, count()));
        long size = 0;
        for (Entry<R> entry : entries) {
            size += entry.size();
            if (!batch.isEmpty() && (batch.size() == maxRecords || size > policy.maxBytes())) {
                break;
            }
            batch.add(entry);
        }
        return batch;
    }

    void remove(int count) {
        for (int removed = 0; removed < count; removed++) {
            bytes -= entries.remove().size();
        }
    }

    /** The read limit does not hold back a flush, but the flush is charged to it. */
    private void read(boolean flushing) {
        int shard = shared.shard.index();
        allowance = flushing ? Long.MAX_VALUE : source.allowance(shard);
        readBytes = 0;
        chargedBytes = 0;
        chargedRecords = 0;
        throttled = false;
        cut = null;
        ReadResult result = source.read(shard, next.position(), this);
        shared.chargedTo = Math.max(shared.chargedTo, result.next());
        if (chargedRecords > 0) {
            source.noteTaken(shard, chargedRecords, chargedBytes);
        }
        if (cut != null) {
            next = cut;
        } else if (result.next() != next.position()) {
            next = new Offset(result.next(), 0);
        }
        // A shard is sealed before it is described as closed, and the snapshot is older than this read.
        boolean closed = source.shards().find(shard).orElseThrow().closed();
        end = switch (result.stop()) {
            case MORE -> throttled ? End.READ_LIMIT : End.NOT_REACHED;
            case CAUGHT_UP -> closed ? End.CLOSED : End.TIP;
            case SEALED -> closed ? End.CLOSED : End.SEALED;
        };
    }

    @Override
    public boolean offer(long position, long arrivalMillis, int dataKey, ByteBuffer key, ByteBuffer data) {
        boolean firstRead = position >= shared.chargedTo;
        throttled = firstRead && chargedBytes >= allowance;
        if (throttled || readBytes >= (hasFullBatch() ? MIN_READ_BYTES : MAX_READ_BYTES)) {
            return false;
        }
        int size = key.remaining() + data.remaining();
        readBytes += RECORD_OVERHEAD_BYTES + size;
        source.unpack(new SourceRecord(shared.shard, position, arrivalMillis, null, key, data), this::take);
        if (firstRead && cut == null) {
            chargedBytes += size;
            chargedRecords++;
        }
        return cut == null;
    }

    private void take(SourceRecord record) {
        Integer subSequence = record.subSequenceNumber();
        if (subSequence != null) {
            if (cut != null || (record.position() == next.position() && subSequence < next.subSequence())) {
                return;
            }
            // User records can share one long key, so a small aggregate can unpack to any size.
            if (bytes >= policy.maxBytes()) {
                cut = new Offset(record.position(), subSequence);
                return;
            }
        }
        if (workerOf(record) != worker) {
            return;
        }
        if (handler.accepts(record)) {
            add(record, false);
        } else {
            filtered.add(record.data().remaining());
        }
    }

    private void add(SourceRecord record, boolean damaged) {
        Offset offset = new Offset(record.position(), requireNonNullElse(record.subSequenceNumber(), 0));
        int dataBytes = record.data().remaining();
        R converted = handler.convert(record);
        long size = damaged ? policy.maxBytes() + 1L : handler.sizeOf(converted);
        entries.add(new Entry<>(converted, offset, record.arrivalMillis(), dataBytes, size, damaged, filtered.total()));
        bytes += size;
    }

    /** Checkpoints hold a position for each worker, so this assignment is part of the stored format. */
    private int workerOf(SourceRecord record) {
        int workers = policy.workersPerShard();
        if (workers == 1 || !record.key().hasRemaining()) {
            return (int) (record.position() % workers);
        }
        checksum.reset();
        checksum.update(record.key().duplicate());
        return (int) (checksum.getValue() % workers);
    }
}
