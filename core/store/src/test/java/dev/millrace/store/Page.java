package dev.millrace.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The records of a read, and where it stopped. */
public record Page(List<StoredRecord> records, long next, ReadResult.Stop stop) {
    /** Makes one read, whose sink declines the record after the first {@code limit}. */
    public static Page read(Logs logs, LogId log, int shard, long position, long notBeforeMillis, int limit) {
        List<StoredRecord> records = new ArrayList<>();
        ReadResult result = logs.read(
                log,
                shard,
                position,
                notBeforeMillis,
                (at, millis, dataKey, key, data) -> records.size() < limit
                        && records.add(new StoredRecord(at, millis, dataKey, text(key), text(data))));
        return new Page(records, result.next(), result.stop());
    }

    /** Reads until nothing more is there. */
    public static Page readToEnd(Logs logs, LogId log, int shard, long position, long notBeforeMillis) {
        List<StoredRecord> records = new ArrayList<>();
        Page page = new Page(List.of(), position, ReadResult.Stop.MORE);
        while (page.stop() == ReadResult.Stop.MORE) {
            page = read(logs, log, shard, page.next(), notBeforeMillis, Integer.MAX_VALUE);
            records.addAll(page.records());
        }
        return new Page(records, page.next(), page.stop());
    }

    // Going through the array checks the promise that there is one.
    @SuppressWarnings("ByteBufferBackingArray")
    private static String text(ByteBuffer bytes) {
        return new String(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining(), ISO_8859_1);
    }
}
