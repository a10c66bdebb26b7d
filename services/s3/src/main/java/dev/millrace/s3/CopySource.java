package dev.millrace.s3;

import dev.millrace.objects.ObjectId;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.objects.local.StoredObject;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The bytes that CopyObject or UploadPartCopy reads. Later writes to the source object do not affect them. */
record CopySource(StoredObject object, boolean isEncrypted, InputStream content, long length) implements Closeable {
    static final String HEADER = "x-amz-copy-source";
    static final String RANGE = HEADER + "-range";
    static final List<String> HEADERS = List.of(
            HEADER,
            HEADER + "-if-match",
            HEADER + "-if-none-match",
            HEADER + "-if-modified-since",
            HEADER + "-if-unmodified-since");

    private static final Pattern FIRST_AND_LAST = Pattern.compile("bytes=(\\d{1,18})-(\\d{1,18})");
    private static final int PIECE_BYTES = 64 << 10;

    /** The caller needs the same rights as for GetObject. */
    static CopySource open(S3Request request, LocalBuckets buckets) throws IOException {
        ObjectId id = idOf(request.headers().getOrDefault(HEADER, ""));
        // Check existence before rights: a bucket that is created after the check of rights may belong to another
        // account.
        boolean exists = buckets.exists(id.bucket());
        request.rights().require("GetObject", id);
        if (!exists) {
            throw S3Errors.noSuchBucket();
        }
        LocalBuckets.Opened opened = buckets.open(id).orElseThrow(S3Errors::noSuchKey);
        try {
            if (Conditions.isUnchanged(request.headers(), HEADER + "-", opened.object())) {
                throw S3Errors.preconditionFailed();
            }
            return select(request.headers().get(RANGE), opened, request);
        } catch (IOException | RuntimeException e) {
            opened.close();
            throw e;
        }
    }

    private static CopySource select(@Nullable String range, LocalBuckets.Opened opened, S3Request request)
            throws IOException {
        long size = opened.object().size();
        long first = 0;
        long last = size - 1;
        if (range != null) {
            Matcher bounds = FIRST_AND_LAST.matcher(range);
            first = bounds.matches() ? Long.parseLong(bounds.group(1)) : size;
            last = bounds.matches() ? Long.parseLong(bounds.group(2)) : size;
            if (first > last || last >= size) {
                throw S3Errors.invalidArgument(
                        RANGE + " must be bytes=FIRST-LAST, within the source's " + size + " bytes.");
            }
        }
        if (last - first >= Payload.MAX_BYTES) {
            throw S3Errors.invalidRequest("One request copies at most 5 GiB. Copy larger objects in parts.");
        }
        return new CopySource(
                opened.object(),
                opened.file().wrappedKey().isPresent(),
                opened.file().read(first, request.rights()::unwrap),
                last - first + 1);
    }

    private static ObjectId idOf(String header) {
        String[] path;
        Map<String, List<String>> parameters;
        try {
            QueryStringDecoder uri = new QueryStringDecoder(header);
            path = uri.path().replaceFirst("^/", "").split("/", 2);
            parameters = uri.parameters();
        } catch (IllegalArgumentException e) {
            throw S3Errors.invalidArgument(HEADER + " has a bad escape sequence.");
        }
        if (path.length < 2 || path[1].isEmpty()) {
            throw S3Errors.invalidArgument(HEADER + " must have the form BUCKET/KEY.");
        }
        if (!parameters.isEmpty() && !parameters.equals(Map.of("versionId", List.of(ObjectLists.ONLY_VERSION)))) {
            throw S3Errors.notImplemented("A copy of a version");
        }
        return new ObjectId(path[0], path[1]);
    }

    void copyTo(OutputStream out) throws IOException {
        byte[] piece = new byte[PIECE_BYTES];
        for (long remaining = length; remaining > 0; ) {
            int count = content.read(piece, 0, (int) Math.min(piece.length, remaining));
            if (count < 0) {
                throw new EOFException("The file has become shorter");
            }
            out.write(piece, 0, count);
            remaining -= count;
        }
    }

    @Override
    public void close() throws IOException {
        content.close();
    }
}
