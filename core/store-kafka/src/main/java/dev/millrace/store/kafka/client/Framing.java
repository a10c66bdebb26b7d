package dev.millrace.store.kafka.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.store.StoreException;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * The encoding that the binary messages between nodes share: a version byte first, and a length before each text and
 * array.
 */
public final class Framing {
    public static final byte VERSION = 1;

    private Framing() {}

    public interface Writer {
        void writeTo(DataOutputStream out) throws IOException;
    }

    public static byte[] encode(Writer content) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(VERSION);
            content.writeTo(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    /** Throws {@link StoreException} for a message that is not ours, or is a newer release's. */
    public static <T> T decode(ConsumerRecord<byte[], byte[]> record, Function<ByteBuffer, T> content) {
        byte[] value = record.value();
        try {
            if (value != null && value.length > 0 && value[0] == VERSION) {
                return content.apply(ByteBuffer.wrap(value, 1, value.length - 1));
            }
        } catch (BufferUnderflowException | IllegalArgumentException malformed) {
            // Reported below.
        }
        throw new StoreException("Offset " + record.offset() + " of " + record.topic() + "-" + record.partition()
                + " was written by a newer Millrace, or by another program");
    }

    public static void writeId(UUID id, DataOutputStream out) throws IOException {
        out.writeLong(id.getMostSignificantBits());
        out.writeLong(id.getLeastSignificantBits());
    }

    public static UUID readId(ByteBuffer in) {
        return new UUID(in.getLong(), in.getLong());
    }

    public static void writeBytes(byte[] bytes, DataOutputStream out) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    public static byte[] readBytes(ByteBuffer in) {
        int length = in.getInt();
        if (length < 0 || length > in.remaining()) {
            throw new BufferUnderflowException();
        }
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }

    public static void writeText(String text, DataOutputStream out) throws IOException {
        writeBytes(text.getBytes(UTF_8), out);
    }

    public static String readText(ByteBuffer in) {
        return new String(readBytes(in), UTF_8);
    }
}
