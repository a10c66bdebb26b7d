package dev.millrace.streams.reading;

import dev.millrace.store.Logs;
import dev.millrace.store.RecordSink;
import dev.millrace.streams.activity.StreamActivity;
import dev.millrace.streams.sharding.SequenceNumberFormatter;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.codec.Output;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/** Encodes records into a reply as the log offers them, until the page is full. */
final class PageWriter implements RecordSink {
    private static final Output.Name SEQUENCE_NUMBER = new Output.Name("SequenceNumber");
    private static final Output.Name ARRIVAL = new Output.Name("ApproximateArrivalTimestamp");
    private static final Output.Name DATA = new Output.Name("Data");
    private static final Output.Name PARTITION_KEY = new Output.Name("PartitionKey");
    private static final Output.Name ENCRYPTION_TYPE = new Output.Name("EncryptionType");

    // A shortage of memory never cuts a page below this, so that ordinary readers do not notice it.
    private static final int ASSURED_BYTES = 64 << 10;

    private final SequenceNumberFormatter numbers;
    private final PageLimits limits;
    private final Output out;
    private final long oldBeforeMillis;

    private int records;
    private long bytes;
    private long oldBytes;
    private long reachedMillis;

    PageWriter(StreamShard shard, PageLimits limits, Output out, long nowMillis) {
        this.oldBeforeMillis = nowMillis - StreamActivity.OLD.toMillis();
        this.numbers = new SequenceNumberFormatter(shard);
        this.limits = limits;
        this.out = out;
    }

    @Override
    public boolean offer(long position, long arrivalMillis, int dataKey, ByteBuffer key, ByteBuffer data) {
        long bytesAfter = bytes + key.remaining() + data.remaining();
        if (records == 0) {
            reachedMillis = arrivalMillis;
        }
        if (records == limits.records() || isTooLarge(bytesAfter)) {
            return false;
        }
        try {
            out.beginStructure();
            out.name(SEQUENCE_NUMBER).writePlainAscii(numbers.ascii(position, arrivalMillis));
            out.name(ARRIVAL).writeTimestamp(arrivalMillis);
            out.name(DATA).writeBlob(data);
            if (key.hasRemaining()) {
                out.name(PARTITION_KEY).writeUtf8(key);
            }
            if (dataKey != Logs.NO_DATA_KEY) {
                out.name(ENCRYPTION_TYPE).writeString("KMS");
            }
            out.endStructure();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        records++;
        oldBytes += arrivalMillis < oldBeforeMillis ? bytesAfter - bytes : 0;
        bytes = bytesAfter;
        reachedMillis = arrivalMillis;
        return true;
    }

    private boolean isTooLarge(long bytesAfter) {
        return (records > 0 && bytesAfter > limits.bytes())
                || (bytesAfter > ASSURED_BYTES && limits.memoryIsShort().getAsBoolean());
    }

    int records() {
        return records;
    }

    long oldBytes() {
        return oldBytes;
    }

    long bytes() {
        return bytes;
    }

    /** Returns when the last record taken arrived or, if none was taken, the one that is next. */
    long reachedMillis() {
        return reachedMillis;
    }
}
