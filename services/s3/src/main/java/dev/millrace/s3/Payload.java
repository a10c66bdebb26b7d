package dev.millrace.s3;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.auth.AwsChunks;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decodes a request's content from aws-chunked encoding, if it has that, and verifies its length and checksums. */
final class Payload {
    /** S3's limit for one PutObject, one part and one copy. */
    static final long MAX_BYTES = 5L << 30;

    private static final String DECODED_LENGTH = "x-amz-decoded-content-length";

    private final Map<String, String> headers;
    private final @Nullable AwsChunks chunks;
    private final Checksums checksums;
    private final long announcedBytes;
    private long size;

    /** Validates the headers, before any content is read. */
    Payload(S3Request request) {
        headers = new HashMap<>(request.headers());
        boolean chunked = AwsChunks.isAnnouncedBy(headers.getOrDefault("x-amz-content-sha256", ""));
        chunks = chunked ? new AwsChunks(signature -> {}) : null;
        Set<String> names = new HashSet<>(headers.keySet());
        for (String trailer : headers.getOrDefault("x-amz-trailer", "").split(",", -1)) {
            names.add(trailer.strip().toLowerCase(Locale.ROOT));
        }
        checksums = new Checksums(names);
        String length = headers.get(chunked ? DECODED_LENGTH : "content-length");
        if (length != null && !length.matches("\\d{1,18}")) {
            throw S3Errors.invalidArgument("The length of the content must be a whole number.");
        }
        announcedBytes = length == null ? -1 : Long.parseLong(length);
        requireWithinLimit(announcedBytes);
    }

    /** Returns the content of a request whose body is not streamed. */
    static byte[] of(S3Request request) throws IOException {
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        Payload payload = new Payload(request);
        payload.decode(ByteBuffer.wrap(request.body()), content);
        payload.verify();
        return content.toByteArray();
    }

    boolean mayBeEmpty() {
        return announcedBytes <= 0;
    }

    /** Writes the content that is in the next piece of the body. */
    void decode(ByteBuffer piece, OutputStream out) throws IOException {
        if (chunks == null) {
            accept(piece, out);
            return;
        }
        for (ByteBuffer content; (content = chunks.nextContent(piece)) != null; ) {
            accept(content, out);
        }
    }

    /** Throws unless the content was whole, and matched its checksums. */
    void verify() {
        if (chunks != null) {
            // A trailer cannot overrule a header, which the signature covers.
            chunks.finish().forEach(headers::putIfAbsent);
        }
        if (announcedBytes >= 0 && size != announcedBytes) {
            throw new AwsException(
                    400, "IncompleteBody", "The content does not have the length that its headers announce.");
        }
        checksums.verify(headers);
    }

    private void accept(ByteBuffer content, OutputStream out) throws IOException {
        size += content.remaining();
        requireWithinLimit(size);
        checksums.update(content);
        if (content.hasRemaining()) {
            out.write(content.array(), content.arrayOffset() + content.position(), content.remaining());
        }
    }

    private static void requireWithinLimit(long bytes) {
        if (bytes > MAX_BYTES) {
            throw new AwsException(
                    400, "EntityTooLarge", "One request carries at most 5 GiB. Upload larger objects in parts.");
        }
    }
}
