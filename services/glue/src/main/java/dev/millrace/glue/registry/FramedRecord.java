package dev.millrace.glue.registry;

import dev.millrace.base.BadRecordException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.zip.InflaterInputStream;

/**
 * A record as AWS's Schema Registry serializers write it.
 *
 * <pre>
 * 3, compression u8 (0: none, 5: zlib), the UUID of the schema's version, payload
 * </pre>
 */
public record FramedRecord(UUID version, boolean compressed, ByteBuffer stored) {
    private static final int HEADER_BYTES = 18;
    private static final int MAX_PAYLOAD_BYTES = 10 << 20;

    public static FramedRecord parse(ByteBuffer record) {
        ByteBuffer bytes = record.slice();
        if (bytes.remaining() < HEADER_BYTES || bytes.get(0) != 3 || (bytes.get(1) != 0 && bytes.get(1) != 5)) {
            throw new BadRecordException(
                    BadRecordException.Code.INVALID_SCHEMA,
                    "The record does not start with the Schema Registry's header");
        }
        return new FramedRecord(
                new UUID(bytes.getLong(2), bytes.getLong(10)), bytes.get(1) == 5, bytes.position(HEADER_BYTES));
    }

    public ByteBuffer payload() {
        if (!compressed) {
            return stored;
        }
        try (InputStream inflated = new InflaterInputStream(new ByteArrayInputStream(
                stored.array(), stored.arrayOffset() + stored.position(), stored.remaining()))) {
            byte[] payload = inflated.readNBytes(MAX_PAYLOAD_BYTES + 1);
            if (payload.length > MAX_PAYLOAD_BYTES) {
                throw new BadRecordException(
                        BadRecordException.Code.DESERIALIZATION_ERROR, "The record inflates to more than 10 MiB");
            }
            return ByteBuffer.wrap(payload);
        } catch (IOException e) {
            throw new BadRecordException(
                    BadRecordException.Code.DESERIALIZATION_ERROR, "The record is not valid zlib data");
        }
    }
}
