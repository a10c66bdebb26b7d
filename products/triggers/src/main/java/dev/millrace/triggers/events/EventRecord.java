package dev.millrace.triggers.events;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.millrace.delivery.source.SourceRecord;
import java.nio.ByteBuffer;
import java.util.Base64;

/**
 * A record, or a user record of an aggregate, encoded for an event.
 *
 * @param key escaped for a JSON string, without the quotes
 * @param data in base64
 */
@SuppressWarnings("ArrayRecordComponent") // The bytes are neither changed nor compared.
public record EventRecord(long arrivalMillis, byte[] sequenceNumber, byte[] key, byte[] data) {
    /** Copies the record's key and data. */
    public static EventRecord of(SourceRecord record, byte[] sequenceNumber) {
        byte[] data = Base64.getEncoder().encode(record.data().duplicate()).array();
        return new EventRecord(record.arrivalMillis(), sequenceNumber, escaped(record.key()), data);
    }

    public String sequenceText() {
        return new String(sequenceNumber, US_ASCII);
    }

    private static byte[] escaped(ByteBuffer text) {
        return JsonStringEncoder.getInstance()
                .quoteAsUTF8(new String(text.array(), text.arrayOffset() + text.position(), text.remaining(), UTF_8));
    }
}
