package dev.millrace.triggers.events;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.streams.sharding.StreamShard;
import java.nio.ByteBuffer;
import java.util.Base64;

/**
 * A record, or a user record of an aggregate, on its way to a function.
 *
 * @param rank its place in an aggregate, or 0
 * @param key as the inside of a JSON string
 * @param data in base64
 * @param damaged whether it stands for records that cannot be read back, and has no key or data
 */
@SuppressWarnings("ArrayRecordComponent") // The bytes are neither changed nor compared.
public record EventRecord(
        long position, int rank, long arrivalMillis, byte[] sequenceNumber, byte[] key, byte[] data, boolean damaged) {
    /** Returns the size that its data has outside base64. */
    public int dataBytes() {
        int padding = data.length == 0 || data[data.length - 1] != '=' ? 0 : data[data.length - 2] == '=' ? 2 : 1;
        return data.length / 4 * 3 - padding;
    }

    /** It keeps none of the record's buffers. */
    public static EventRecord of(SourceRecord record, byte[] sequenceNumber) {
        return new EventRecord(
                record.position(),
                requireNonNullElse(record.subSequenceNumber(), 0),
                record.arrivalMillis(),
                sequenceNumber,
                quoted(record.key()),
                Base64.getEncoder().encode(record.data().duplicate()).array(),
                false);
    }

    public static EventRecord ofDamage(StreamShard shard, long position, long nowMillis) {
        return new EventRecord(
                position, 0, nowMillis, shard.numberAt(position, nowMillis).ascii(), new byte[0], new byte[0], true);
    }

    public String sequenceText() {
        return new String(sequenceNumber, US_ASCII);
    }

    static byte[] quoted(ByteBuffer text) {
        return JsonStringEncoder.getInstance()
                .quoteAsUTF8(new String(text.array(), text.arrayOffset() + text.position(), text.remaining(), UTF_8));
    }
}
