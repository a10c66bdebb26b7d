package dev.millrace.triggers.events;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.List;

/** Lays out the events of one shard. Most of an event is the same for each record, so it is put together from pieces. */
public final class Events {
    private static final byte[] START = ascii("{\"Records\":[");
    private static final byte[] BEFORE_KEY =
            ascii("{\"kinesis\":{\"kinesisSchemaVersion\":\"1.0\",\"partitionKey\":\"");
    private static final byte[] BEFORE_NUMBER = ascii("\",\"sequenceNumber\":\"");
    private static final byte[] BEFORE_DATA = ascii("\",\"data\":\"");
    private static final byte[] BEFORE_TIME = ascii("\",\"approximateArrivalTimestamp\":");

    /** What an event takes besides the {@link #sizeOf} of its records. */
    public static final int OWN_BYTES = START.length + 1;

    private final byte[] beforeId;
    private final byte[] afterId;

    /** None of the texts needs escaping, being ARNs that were checked. */
    public Events(String shardId, String role, String region, String source) {
        beforeId = ascii("},\"eventSource\":\"aws:kinesis\",\"eventVersion\":\"1.0\",\"eventID\":\"" + shardId + ":");
        afterId = ascii("\",\"eventName\":\"aws:kinesis:record\",\"invokeIdentityArn\":\"" + role
                + "\",\"awsRegion\":\"" + region + "\",\"eventSourceARN\":\"" + source + "\"},");
    }

    /** Returns exactly what a record adds to an event. */
    public int sizeOf(EventRecord record) {
        int fixed = BEFORE_KEY.length
                + BEFORE_NUMBER.length
                + BEFORE_DATA.length
                + BEFORE_TIME.length
                + beforeId.length
                + afterId.length;
        int time = record.arrivalMillis() < 10_000_000_000_000L ? 14 : 15;
        return fixed + time + record.key().length + record.data().length + 2 * record.sequenceNumber().length;
    }

    /** There must be a record. */
    public byte[] of(List<EventRecord> records) {
        ByteBuffer event = ByteBuffer.allocate(
                        OWN_BYTES + records.stream().mapToInt(this::sizeOf).sum())
                .put(START);
        long millis = -1;
        byte[] seconds = {};
        for (EventRecord record : records) {
            if (record.arrivalMillis() != millis) {
                millis = record.arrivalMillis();
                seconds = ascii(BigDecimal.valueOf(millis, 3).toPlainString());
            }
            event.put(BEFORE_KEY).put(record.key()).put(BEFORE_NUMBER).put(record.sequenceNumber());
            event.put(BEFORE_DATA).put(record.data()).put(BEFORE_TIME).put(seconds);
            event.put(beforeId).put(record.sequenceNumber()).put(afterId);
        }
        // The last record's comma gives way.
        return event.position(event.position() - 1).put(ascii("]}")).array();
    }

    private static byte[] ascii(String text) {
        return text.getBytes(US_ASCII);
    }
}
