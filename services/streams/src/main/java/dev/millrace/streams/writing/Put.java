package dev.millrace.streams.writing;

import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.Caller;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A PutRecord or PutRecords request that satisfies the model's constraints. */
record Put(
        @Nullable String streamName,
        @Nullable String streamArn,
        List<Put.Item> items,
        @Nullable String sequenceNumberForOrdering,
        boolean dryRun) {

    /**
     * One record.
     *
     * @param key the partition key in UTF-8, empty if there is none
     */
    @SuppressWarnings("ArrayRecordComponent") // Payloads are neither copied nor compared.
    record Item(byte[] key, byte[] data, @Nullable String explicitHashKey) {
        /** Returns the size that counts against every limit. */
        int size() {
            return key.length + data.length;
        }
    }

    static StreamArn locate(Caller caller, Put put) {
        return StreamArn.of(caller, put.streamName(), put.streamArn());
    }
}
