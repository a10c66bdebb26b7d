package dev.millrace.wire.auth;

import dev.millrace.wire.AwsException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a body in the aws-chunked encoding, in which SDKs upload to S3. The body may come in pieces of any size.
 *
 * <p>Each chunk is {@code HEX-LENGTH[;chunk-signature=HEX] CRLF bytes CRLF}. After an empty one come lines of trailers.
 */
public final class AwsChunks {
    private static final String SIGNATURE = ";chunk-signature=";
    private static final int MAX_LINE_BYTES = 1024;
    private static final int MAX_TRAILER_LINES = 16;

    private final Consumer<String> onChunkEnd;
    private final StringBuilder line = new StringBuilder();
    private final Map<String, String> trailers = new LinkedHashMap<>();
    private Expected expected = Expected.LENGTH;
    private String signature = "";
    private long remaining;
    private int trailerLines;

    private enum Expected {
        LENGTH,
        END_OF_CHUNK,
        TRAILER
    }

    /** {@code onChunkEnd} gets the signature of each chunk, or "", after its content. The empty chunk counts too. */
    public AwsChunks(Consumer<String> onChunkEnd) {
        this.onChunkEnd = onChunkEnd;
    }

    /** Whether a value of x-amz-content-sha256 announces this encoding. */
    public static boolean isAnnouncedBy(String payloadHash) {
        return payloadHash.startsWith("STREAMING-");
    }

    /** Consumes a piece of the body up to its next run of content, and returns that. Returns null once it is used up. */
    public @Nullable ByteBuffer nextContent(ByteBuffer piece) {
        while (piece.hasRemaining()) {
            if (remaining > 0) {
                int count = (int) Math.min(remaining, piece.remaining());
                ByteBuffer content = piece.slice(piece.position(), count);
                piece.position(piece.position() + count);
                remaining -= count;
                return content;
            }
            char next = (char) Byte.toUnsignedInt(piece.get());
            if (next == '\n') {
                boolean crlf = !line.isEmpty() && line.charAt(line.length() - 1) == '\r';
                accept(line.substring(0, line.length() - (crlf ? 1 : 0)));
                line.setLength(0);
            } else if (line.append(next).length() >= MAX_LINE_BYTES) {
                throw malformed();
            }
        }
        return null;
    }

    /** Checks that the body is whole, and returns the trailers, in order and with their names in lower case. */
    public Map<String, String> finish() {
        if (expected != Expected.TRAILER || !line.isEmpty()) {
            throw malformed();
        }
        return trailers;
    }

    private void accept(String text) {
        switch (expected) {
            case LENGTH -> beginChunk(text);
            case END_OF_CHUNK -> {
                if (!text.isEmpty()) {
                    throw malformed();
                }
                onChunkEnd.accept(signature);
                expected = Expected.LENGTH;
            }
            case TRAILER -> {
                if (++trailerLines > MAX_TRAILER_LINES) {
                    throw malformed();
                }
                String[] trailer = text.split(":", 2);
                if (trailer.length == 2) {
                    trailers.put(trailer[0].toLowerCase(Locale.ROOT), trailer[1].strip());
                }
            }
        }
    }

    private void beginChunk(String head) {
        int start = head.indexOf(SIGNATURE);
        signature = start < 0 ? "" : head.substring(start + SIGNATURE.length());
        try {
            remaining = Long.parseLong(head, 0, start < 0 ? head.length() : start, 16);
        } catch (NumberFormatException e) {
            throw malformed();
        }
        if (remaining < 0) {
            throw malformed();
        }
        expected = remaining == 0 ? Expected.TRAILER : Expected.END_OF_CHUNK;
        if (remaining == 0) {
            onChunkEnd.accept(signature);
        }
    }

    private static AwsException malformed() {
        return new AwsException(
                400, "IncompleteBody", "The body is not in the aws-chunked encoding that its headers announce.");
    }
}
