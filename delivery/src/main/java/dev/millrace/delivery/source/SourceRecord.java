package dev.millrace.delivery.source;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A record of a source, or one user record of an aggregate. Its buffers are backed by an array.
 *
 * @param subSequenceNumber null unless it came out of an aggregate
 * @param key empty if it has no partition key
 */
public record SourceRecord(
        SourceShard shard,
        long position,
        long arrivalMillis,
        @Nullable Integer subSequenceNumber,
        ByteBuffer key,
        ByteBuffer data) {
    // A partition key has at most 256 characters, of up to four bytes each.
    private static final int MAX_KEY_BYTES = 1024;

    /** Returns the key, cut short for storing. In an aggregate, any number of records can share a key of any length. */
    public ByteBuffer boundedKey() {
        return key.slice(key.position(), Math.min(key.remaining(), MAX_KEY_BYTES));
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
