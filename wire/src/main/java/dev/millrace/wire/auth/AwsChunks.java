package dev.millrace.wire.auth;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.wire.AwsException;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * Reads a body in the aws-chunked encoding, in which SDKs upload to S3.
 *
 * <p>Each chunk is {@code HEX-LENGTH[;chunk-signature=HEX] CRLF bytes CRLF}. After an empty one come lines of trailers.
 */
public final class AwsChunks {
    private static final String SIGNATURE = ";chunk-signature=";
    private static final int MAX_LINE_BYTES = 1024;
    private static final int MAX_TRAILERS = 16;

    private AwsChunks() {}

    /** Whether a value of x-amz-content-sha256 announces this encoding. */
    public static boolean isAnnouncedBy(String payloadHash) {
        return payloadHash.startsWith("STREAMING-");
    }

    /** Gives each chunk, the empty one too, with its signature or "". Returns the trailers, in order and in lower case. */
    public static Map<String, String> read(ByteBuf body, BiConsumer<ByteBuffer, String> visitor) {
        Map<String, String> trailers = new LinkedHashMap<>();
        try {
            for (int length = -1; length != 0; ) {
                String head = line(body);
                int signature = head.indexOf(SIGNATURE);
                length = Integer.parseInt(head, 0, signature < 0 ? head.length() : signature, 16);
                visitor.accept(
                        body.readSlice(length).nioBuffer(),
                        signature < 0 ? "" : head.substring(signature + SIGNATURE.length()));
                if (length != 0 && !line(body).isEmpty()) {
                    throw new IllegalArgumentException("A chunk is longer than it says");
                }
            }
            for (int count = 0; body.isReadable() && count < MAX_TRAILERS; count++) {
                String[] trailer = line(body).split(":", 2);
                if (trailer.length == 2) {
                    trailers.put(trailer[0].toLowerCase(Locale.ROOT), trailer[1].strip());
                }
            }
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new AwsException(
                    400, "IncompleteBody", "The body is not in the aws-chunked encoding that its headers announce.");
        }
        return trailers;
    }

    private static String line(ByteBuf body) {
        int length = body.bytesBefore(Math.min(MAX_LINE_BYTES, body.readableBytes()), (byte) '\n');
        if (length < 0) {
            throw new IllegalArgumentException("No end of line");
        }
        String line = body.readCharSequence(length + 1, US_ASCII).toString();
        return line.substring(0, line.endsWith("\r\n") ? length - 1 : length);
    }
}
