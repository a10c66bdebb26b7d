package dev.millrace.s3;

import dev.millrace.access.buckets.BucketRights;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.objects.local.StoredObject;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The preconditions of a write: If-Match, If-None-Match, and that the bucket still exists. */
record WriteConditions(
        LocalBuckets buckets, ObjectId target, @Nullable String match, boolean onlyIfAbsent) {
    private static final String MATCH = "if-match";
    private static final String NONE_MATCH = "if-none-match";

    static final List<String> HEADERS = List.of(MATCH, NONE_MATCH);

    /** Reads the conditions and checks them early, so that a write that must fail stores nothing. */
    static WriteConditions of(S3Request request, BucketRights rights, LocalBuckets buckets) throws IOException {
        String match = request.headers().get(MATCH);
        String noneMatch = request.headers().get(NONE_MATCH);
        if (noneMatch != null && !noneMatch.equals("*")) {
            throw S3Errors.notImplemented("If-None-Match on a write, with another value than *,");
        }
        if (match != null) {
            rights.require("GetObject", request.target());
        }
        WriteConditions conditions = new WriteConditions(buckets, request.target(), match, noneMatch != null);
        conditions.check();
        return conditions;
    }

    /**
     * Returns a publication that checks the conditions again, atomically with the write, and stores the headers and
     * ETag.
     */
    LocalBuckets.Publication publishing(Map<String, String> headers, String etag) {
        Map<String, String> stored = new TreeMap<>(headers);
        stored.put(StoredObject.ETAG, etag);
        return () -> {
            check();
            return stored;
        };
    }

    private void check() throws IOException {
        if (!buckets.exists(target.bucket())) {
            throw S3Errors.noSuchBucket();
        }
        if (onlyIfAbsent && buckets.describe(target).isPresent()) {
            throw S3Errors.preconditionFailed();
        }
        if (match != null
                && !ReadConditions.matches(match, buckets.describe(target).orElseThrow(S3Errors::noSuchKey))) {
            throw S3Errors.preconditionFailed();
        }
    }
}
