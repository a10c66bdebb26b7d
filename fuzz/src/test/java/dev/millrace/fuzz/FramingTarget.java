package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.base.BadRecordException;
import dev.millrace.glue.registry.FramedRecord;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import java.util.zip.DeflaterInputStream;

/**
 * The input is read as a record with the Schema Registry's header. It is also the payload of a record that is compressed
 * properly, which comes back as it went in.
 */
final class FramingTarget implements Target {
    private static final UUID VERSION = new UUID(1, 2);
    private static final int MAX_PAYLOAD_BYTES = 10 << 20;

    @Override
    public boolean accepts(byte[] input) throws IOException {
        FramedRecord proper = FramedRecord.parse(amidOtherBytes(framed(5, deflated(input))));
        assertThat(proper.version()).isEqualTo(VERSION);
        assertThat(proper.payload()).isEqualTo(ByteBuffer.wrap(input));
        try {
            assertThat(FramedRecord.parse(amidOtherBytes(input)).payload().remaining())
                    .isLessThanOrEqualTo(MAX_PAYLOAD_BYTES);
            return true;
        } catch (BadRecordException refused) {
            return false;
        }
    }

    /** A record is a view of a chunk of the log. */
    private static ByteBuffer amidOtherBytes(byte[] record) {
        return ByteBuffer.allocate(record.length + 8)
                .put(4, record)
                .slice(2, record.length + 2)
                .position(2);
    }

    private static byte[] framed(int compression, byte[] payload) {
        return ByteBuffer.allocate(18 + payload.length)
                .put((byte) 3)
                .put((byte) compression)
                .putLong(VERSION.getMostSignificantBits())
                .putLong(VERSION.getLeastSignificantBits())
                .put(payload)
                .array();
    }

    private static byte[] deflated(byte[] payload) throws IOException {
        try (InputStream in = new DeflaterInputStream(new ByteArrayInputStream(payload))) {
            return in.readAllBytes();
        }
    }

    @Override
    public List<byte[]> seeds() throws IOException {
        byte[] payload = "{\"id\": 1, \"id2\": 1, \"id3\": 1}".getBytes(UTF_8);
        return List.of(framed(0, payload), framed(5, deflated(payload)), framed(5, deflated(new byte[1 << 16])));
    }
}
