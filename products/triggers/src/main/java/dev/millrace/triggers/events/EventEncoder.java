package dev.millrace.triggers.events;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.millrace.access.Actor;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.source.SourceShard;
import dev.millrace.streams.sharding.SequenceNumberFormatter;
import dev.millrace.triggers.model.Trigger;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;

/** Writes Lambda's event JSON for one shard. Most of the text is the same for every record, so it is encoded only once. One thread at a time uses it. */
public final class EventEncoder {
    private static final byte[] START = ascii("{\"Records\":[");
    private static final byte[] BEFORE_KEY =
            ascii("{\"kinesis\":{\"kinesisSchemaVersion\":\"1.0\",\"partitionKey\":\"");
    private static final byte[] BEFORE_NUMBER = ascii("\",\"sequenceNumber\":\"");
    private static final byte[] BEFORE_DATA = ascii("\",\"data\":\"");
    private static final byte[] BEFORE_TIME = ascii("\",\"approximateArrivalTimestamp\":");

    /** The size of an event, less the {@link #sizeOf} its records. */
    public static final int ENVELOPE_BYTES = START.length + 1;

    private final String shardId;
    private final SequenceNumberFormatter numbers;
    private final byte[] beforeId;
    private final byte[] afterId;

    /**
     * A record, or a user record of an aggregate, encoded for an event.
     *
     * @param key escaped for a JSON string, without the quotes
     * @param data in base64
     */
    @SuppressWarnings("ArrayRecordComponent") // The bytes are neither changed nor compared.
    public record EventRecord(long arrivalMillis, byte[] sequenceNumber, byte[] key, byte[] data) {
        public String sequenceText() {
            return new String(sequenceNumber, US_ASCII);
        }
    }

    /** The role and the trigger's names come from validated ARNs, so they need no escaping. */
    public EventEncoder(SourceShard shard, Actor role, Trigger trigger) {
        shardId = shard.name();
        numbers = new SequenceNumberFormatter(shard.epoch(), shard.index());
        String region = trigger.arn().scope().region();
        String source = trigger.input().name();
        beforeId = ascii("},\"eventSource\":\"aws:kinesis\",\"eventVersion\":\"1.0\",\"eventID\":\"" + shardId + ":");
        afterId = ascii("\",\"eventName\":\"aws:kinesis:record\",\"invokeIdentityArn\":\""
                + role.caller().arn() + "\",\"awsRegion\":\"" + region + "\",\"eventSourceARN\":\"" + source + "\"},");
    }

    public String shardId() {
        return shardId;
    }

    /** Copies the record's key and data. */
    public EventRecord convert(SourceRecord record) {
        ByteBuffer key = record.key();
        String keyText = new String(key.array(), key.arrayOffset() + key.position(), key.remaining(), UTF_8);
        return new EventRecord(
                record.arrivalMillis(),
                numbers.ascii(record.position(), record.arrivalMillis()).clone(),
                JsonStringEncoder.getInstance().quoteAsUTF8(keyText),
                Base64.getEncoder().encode(record.data().duplicate()).array());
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

    /** Returns the event for one or more records. */
    public byte[] encode(List<EventRecord> records) {
        ByteBuffer event = ByteBuffer.allocate(
                        ENVELOPE_BYTES + records.stream().mapToInt(this::sizeOf).sum())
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
        // Overwrite the comma after the last record.
        return event.position(event.position() - 1).put(ascii("]}")).array();
    }

    private static byte[] ascii(String text) {
        return text.getBytes(US_ASCII);
    }
}
