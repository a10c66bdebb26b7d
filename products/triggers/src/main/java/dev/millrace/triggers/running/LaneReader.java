package dev.millrace.triggers.running;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.kinesis.StreamLogSource;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.source.SourceShard;
import dev.millrace.outbound.functions.Functions;
import dev.millrace.store.DamagedDataException;
import dev.millrace.store.RecordSink;
import dev.millrace.streams.aggregation.Aggregate;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.sharding.SequenceNumberFormatter;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.triggers.events.EventRecord;
import dev.millrace.triggers.events.Events;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads ahead the records of one lane, for the length of one turn, and cuts them into batches. */
final class LaneReader implements RecordSink {
    private static final Logger LOG = LoggerFactory.getLogger(LaneReader.class);
    private static final int MAX_BATCH_BYTES = Functions.MAX_PAYLOAD_BYTES - Events.OWN_BYTES;

    // A read verifies a whole chunk, so small batches share one.
    private static final int LEAST_READ_BYTES = 256 << 10;
    private static final int MOST_READ_BYTES = 8 << 20;
    private static final int RECORD_OVERHEAD_BYTES = 64;

    private final Plan plan;
    private final ShardTap tap;
    private final int lane;
    private final DataStream stream;
    private final StreamShard shard;
    private final SourceShard sourceShard;
    private final SequenceNumberFormatter numbers;
    private final CRC32 checksum = new CRC32();
    private final Deque<EventRecord> records = new ArrayDeque<>();

    // For each of the records, what the filters had dropped in all when it was read.
    private final Deque<Amount> filteredBefore = new ArrayDeque<>();
    private final Amount.Counter filtered = new Amount.Counter();
    private Amount filteredTaken = Amount.NONE;
    private Place next;
    private End end = End.NOT_REACHED;
    private long eventBytes;

    // These belong to the read that is under way.
    private long readBytes;
    private @Nullable Place cut;

    /** A record's position, and the rank of a user record in it. */
    record Place(long position, int rank) {}

    /** Why no more records have been read. */
    enum End {
        NOT_REACHED,
        READ_LIMIT,
        TIP,
        /** The shard takes no more records, but is not yet described as closed. */
        SEALED,
        CLOSED
    }

    /** {@code shard} is as {@code stream} describes it. */
    LaneReader(Plan plan, ShardTap tap, int lane, DataStream stream, StreamShard shard, Place from) {
        this.plan = plan;
        this.tap = tap;
        this.lane = lane;
        this.stream = stream;
        this.shard = shard;
        this.sourceShard = StreamLogSource.shardOf(shard);
        this.numbers = new SequenceNumberFormatter(shard);
        this.next = from;
    }

    /** Returns where the first record is that has not been {@link #remove removed}. */
    Place place() {
        EventRecord first = records.peek();
        return first == null ? next : new Place(first.position(), first.rank());
    }

    /** Returns what the filters have dropped before {@link #place}, and no earlier call has returned. */
    Amount takeFiltered() {
        Amount passed = requireNonNullElse(filteredBefore.peek(), filtered.total());
        Amount news = passed.minus(filteredTaken);
        filteredTaken = passed;
        return news;
    }

    End end() {
        return end;
    }

    int count() {
        return records.size();
    }

    long eventBytes() {
        return eventBytes;
    }

    /** Whether so many records, of so many bytes in an event, leave no room in a batch. */
    boolean fillsBatch(int count, long bytes) {
        return count >= plan.settings().batchSize() || bytes >= MAX_BATCH_BYTES;
    }

    /** Reads once more, unless there is a full batch. It may find nothing for this lane although the shard has more. */
    void fill(boolean flushing) {
        if (fillsBatch(count(), eventBytes)) {
            return;
        }
        readBytes = 0;
        cut = null;
        try {
            ShardTap.Read read = tap.read(stream, next.position(), flushing, this);
            if (cut != null) {
                next = cut;
            } else if (read.result().next() != next.position()) {
                next = new Place(read.result().next(), 0);
            }
            // A shard is sealed before it is described as closed, and it was so described before this read began.
            end = switch (read.result().stop()) {
                case MORE -> read.held() ? End.READ_LIMIT : End.NOT_REACHED;
                case CAUGHT_UP -> shard.closed() ? End.CLOSED : End.TIP;
                case SEALED -> shard.closed() ? End.CLOSED : End.SEALED;
            };
        } catch (DamagedDataException e) {
            if (tap.claimDamage(e.resumePosition(), lane)) {
                LOG.error("{} shard={} {}", plan.trigger().jobName(), shard.id(), e.getMessage());
                add(EventRecord.ofDamage(shard, next.position(), plan.context().now()));
            }
            next = new Place(e.resumePosition(), 0);
            end = End.NOT_REACHED;
        }
    }

    /** Returns the first records that make one event. One that no event can hold comes alone. */
    List<EventRecord> peek(int most) {
        List<EventRecord> batch = new ArrayList<>(Math.min(most, count()));
        long bytes = 0;
        for (EventRecord record : records) {
            bytes += sizeOf(record);
            if (!batch.isEmpty() && (batch.size() == most || bytes > MAX_BATCH_BYTES)) {
                break;
            }
            batch.add(record);
        }
        return batch;
    }

    boolean fitsNoEvent(EventRecord record) {
        return sizeOf(record) > MAX_BATCH_BYTES;
    }

    void remove(int count) {
        for (int removed = 0; removed < count; removed++) {
            eventBytes -= sizeOf(records.remove());
            filteredBefore.remove();
        }
    }

    @Override
    public boolean offer(long position, long arrivalMillis, int dataKey, ByteBuffer key, ByteBuffer data) {
        if (readBytes >= (fillsBatch(count(), eventBytes) ? LEAST_READ_BYTES : MOST_READ_BYTES)) {
            return false;
        }
        readBytes += RECORD_OVERHEAD_BYTES + key.remaining() + data.remaining();
        Aggregate aggregate = plan.unpacks() ? Aggregate.parse(data) : null;
        if (aggregate == null) {
            take(new SourceRecord(sourceShard, position, arrivalMillis, null, key, data));
            return true;
        }
        int firstRank = position == next.position() ? next.rank() : 0;
        Aggregate.Visitor taker = (rank, userKey, userData) -> {
            if (rank < firstRank || cut != null) {
                return;
            }
            // User records can share one long key, so a small aggregate can make events of any size.
            if (eventBytes >= MAX_BATCH_BYTES) {
                cut = new Place(position, rank);
            } else {
                take(new SourceRecord(sourceShard, position, arrivalMillis, rank, userKey, userData));
            }
        };
        if (stream.settings().placesRecords()) {
            aggregate.forEach(taker);
        } else {
            // The KPL sends those again that a reshard made it pack for the wrong shard.
            aggregate.forEachIn(shard.range(), taker);
        }
        return cut == null;
    }

    private void take(SourceRecord record) {
        if (laneOf(record) != lane) {
            return;
        }
        if (plan.wants(record)) {
            add(EventRecord.of(
                    record,
                    numbers.ascii(record.position(), record.arrivalMillis()).clone()));
        } else {
            filtered.add(record.data().remaining());
        }
    }

    private void add(EventRecord record) {
        records.add(record);
        filteredBefore.add(filtered.total());
        eventBytes += sizeOf(record);
    }

    private long sizeOf(EventRecord record) {
        return record.damaged() ? MAX_BATCH_BYTES + 1 : tap.events().sizeOf(record);
    }

    /** Checkpoints hold a position for each lane, so every release must deal the records out in this way. */
    private int laneOf(SourceRecord record) {
        int lanes = plan.settings().lanes();
        if (lanes == 1 || !record.key().hasRemaining()) {
            return (int) (record.position() % lanes);
        }
        checksum.reset();
        checksum.update(record.key().duplicate());
        return (int) (checksum.getValue() % lanes);
    }
}
