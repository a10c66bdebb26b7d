package dev.millrace.delivery.engine;

import dev.millrace.streams.aggregation.Aggregate;
import dev.millrace.streams.sharding.StreamShard;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A record of a stream, or one user record of an aggregate. Its buffers are backed by an array.
 *
 * @param subSequenceNumber null unless it came out of an aggregate
 * @param key empty if it has no partition key
 */
public record SourceRecord(
        StreamShard shard,
        long position,
        long arrivalMillis,
        @Nullable Integer subSequenceNumber,
        ByteBuffer key,
        ByteBuffer data) {
    // The most that 256 characters take.
    private static final int MAX_KEY_BYTES = 1024;

    /** Returns the key, for storing. One in an aggregate may be of any length, and be shared by any number of records. */
    public ByteBuffer boundedKey() {
        return key.slice(key.position(), Math.min(key.remaining(), MAX_KEY_BYTES));
    }

    /** Visits the user records, if this is an aggregate of the KPL's, and otherwise this. */
    public void unpack(Consumer<SourceRecord> visitor) {
        Aggregate aggregate = Aggregate.parse(data);
        if (aggregate == null) {
            visitor.accept(this);
        } else {
            aggregate.forEach((rank, userKey, userData) ->
                    visitor.accept(new SourceRecord(shard, position, arrivalMillis, rank, userKey, userData)));
        }
    }

    public String sequenceNumber() {
        return shard.numberAt(position, arrivalMillis).toString();
    }

    public SourceRecord withData(ByteBuffer changed) {
        return new SourceRecord(shard, position, arrivalMillis, subSequenceNumber, key, changed);
    }

    /** Returns the data in an array that must not be changed. */
    public byte[] bytes() {
        int start = data.arrayOffset() + data.position();
        return data.remaining() == data.array().length
                ? data.array()
                : Arrays.copyOfRange(data.array(), start, start + data.remaining());
    }

    public void writeDataTo(OutputStream out) throws IOException {
        out.write(data.array(), data.arrayOffset() + data.position(), data.remaining());
    }
}
