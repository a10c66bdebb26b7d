package dev.millrace.objects.local;

import static java.util.Objects.requireNonNull;

import dev.millrace.objects.ObjectId;
import java.time.Instant;
import java.util.Map;

/**
 * An object of a local bucket.
 *
 * @param headers the stored headers, by their names in lower case. The ETag is always among them.
 */
public record StoredObject(ObjectId id, long size, Instant modified, Map<String, String> headers) {
    public static final String ETAG = "etag";

    public String etag() {
        return requireNonNull(headers.get(ETAG));
    }
}
