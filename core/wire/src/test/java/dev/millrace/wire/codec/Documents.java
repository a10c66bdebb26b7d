package dev.millrace.wire.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.wire.AwsException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import org.assertj.core.api.AbstractStringAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Short ways into and out of both encodings. JSON is given as text, and CBOR in hexadecimal. */
final class Documents {
    private Documents() {}

    static <T> T fromJson(String json, Decoder<T> decoder) {
        return decode(Encoding.JSON, json.getBytes(UTF_8), decoder);
    }

    static <T> T fromCbor(String hex, Decoder<T> decoder) {
        return decode(Encoding.CBOR, HexFormat.of().parseHex(hex.replace(" ", "")), decoder);
    }

    /** The document lies amid other bytes, as it does in a pooled buffer. */
    static <T> T decode(Encoding encoding, byte[] document, Decoder<T> decoder) {
        byte[] neighbour = "AAAA\"}".getBytes(UTF_8);
        ByteBuf pool = Unpooled.copiedBuffer(neighbour, document, neighbour);
        return encoding.decode(pool.slice(neighbour.length, document.length), decoder);
    }

    static byte[] encode(Encoding encoding, Members members) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        encoding.encode(bytes, members);
        return bytes.toByteArray();
    }

    static AbstractStringAssert<?> assertUnreadable(ThrowingCallable read) {
        AwsException error = catchThrowableOfType(AwsException.class, read);
        assertThat(error).extracting(AwsException::type).isEqualTo("SerializationException");
        return assertThat(error.getMessage());
    }
}
