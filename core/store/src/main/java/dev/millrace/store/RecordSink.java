package dev.millrace.store;

import java.nio.ByteBuffer;

/** Receives the records of a read. */
@FunctionalInterface
public interface RecordSink {
    /**
     * Takes a record, or declines it and so ends the read. The buffers are backed by an array, and valid only during
     * the call.
     *
     * @param key empty for a record without a partition key
     */
    boolean offer(long position, long arrivalMillis, int dataKey, ByteBuffer key, ByteBuffer data);
}
